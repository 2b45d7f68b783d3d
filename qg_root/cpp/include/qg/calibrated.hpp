// One bin's calibrated tagger: a score, and a table from it to the likelihood ratio.
#pragma once

#include <memory>
#include <string>

#include "qg/model.hpp"

namespace qg {

class Calibrated {
 public:
  /// From a bin's `lund` in model.json.
  static Calibrated from_json(const std::string& text);

  /// Set the score, the llr and P(quark) with its variations, given the jet's row of features.
  void tag(Tag& tag, const Jet& jet, const float* features) const;

 private:
  struct Tables;
  std::shared_ptr<const Tables> tables_;
};

}  // namespace qg
