#include "core/json.hpp"

namespace qg {

Layout Layout::from_json(const std::string& text) { return nlohmann::json::parse(text); }

Recipe Recipe::from_json(const std::string& text) { return nlohmann::json::parse(text); }

}  // namespace qg
