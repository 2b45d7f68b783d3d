// The numbers that describe a jet to the calibrated tagger.
#pragma once

#include <string>
#include <vector>

#include "qg/declustering.hpp"
#include "qg/history.hpp"

namespace qg {

/// The features' names, in the order of compute_features. A model file refers to features by
/// name, so a name keeps its meaning for good.
const std::vector<std::string>& feature_names();

/// The place of `sqrt_charged`, which is -1 for a jet whose constituents' charges are not known.
inline constexpr std::size_t kChargedFeature = 10;

/// Write one finite value a feature to `out`, given the jet's history and its primary splittings.
/// `radius` is R0.
void compute_features(const Constituents& constituents, const History& history,
                      const std::vector<Splitting>& splittings, double radius, float* out);

}  // namespace qg
