#include "qg/features.hpp"

#include <cmath>

namespace qg {

const std::vector<std::string>& feature_names() {
  static const std::vector<std::string> names{"sqrt_constituents"};
  return names;
}

void compute_features(const History& history, const std::vector<Splitting>&, double, float* out) {
  out[0] = std::sqrt(history.constituents());
}

}  // namespace qg
