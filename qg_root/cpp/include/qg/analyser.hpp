// From one jet's constituents to its nSD and features, for files, data frames and arrays alike.
#pragma once

#include <cmath>
#include <cstdint>

#include "qg/recipe.hpp"

namespace qg {

/// Features that are whole multiples of this take half the room in a job's records.
inline constexpr float kFeatureStep = 0x1p-11f;

inline double rapidity(double pt, double eta, double mass) {
  return mass > 0 ? std::asinh(pt * std::sinh(eta) / std::sqrt(pt * pt + mass * mass)) : eta;
}

/// Use one for each thread.
class Analyser {
 public:
  explicit Analyser(const ConstituentRecipe& recipe);

  /// Smear the jet, and write its nSD at each point and, if the recipe asks, its row of features.
  void analyse(const Constituents& jet, std::uint64_t event_key, std::int16_t* counts,
               float* features);

  /// Of the last jet's constituents together, after any smearing.
  double summed_pt() const { return counter_.history().jet().pt; }

 private:
  ConstituentRecipe recipe_;
  Counter counter_;
  Constituents smeared_;
};

}  // namespace qg
