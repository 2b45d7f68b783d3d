#include "qg/analyser.hpp"

#include <algorithm>
#include <cmath>

#include "qg/features.hpp"
#include "qg/smearing.hpp"

namespace qg {

Analyser::Analyser(const ConstituentRecipe& recipe)
    : recipe_(recipe), counter_(recipe.points, recipe.radius, recipe.engine) {}

Constituents& Analyser::next() {
  if (jets_.size() == size_) jets_.emplace_back(), results_.emplace_back();
  return jets_[size_];
}

void Analyser::push(std::uint64_t event_key) {
  Constituents& jet = next();
  if (recipe_.smearing > 0) {
    smear(jet, recipe_.smearing, recipe_.seed, event_key, smeared_);
    std::swap(jet, smeared_);
  }
  results_[size_].summed_pt = 0, results_[size_].error.clear();
  constituents_ += jet.size(), ++size_;
}

void Analyser::analyse() {
  counts_.resize(std::max(counts_.size(), size_ * recipe_.points.size()));
  if (recipe_.features) features_.resize(std::max(features_.size(), size_ * kFeatures));
  const auto describe = [this](std::size_t jet, const BadJet* error) {
    if (error) return void(results_[jet].error = error->what());
    results_[jet].summed_pt = counter_.history().jet().pt;
    if (recipe_.features)
      compute_features(jets_[jet], counter_.history(), counter_.splittings(), recipe_.radius,
                       &features_[jet * kFeatures]);
  };
  const Extent extent = recipe_.features ? Extent::Whole : Extent::Primary;
  counter_.count(jets_.data(), size_, counts_.data(), extent, describe);
}

void Analyser::copy(std::size_t jet, std::int16_t* counts, float* features) const {
  std::copy_n(counts_.data() + jet * recipe_.points.size(), recipe_.points.size(), counts);
  if (!recipe_.features || jets_[jet].size() == 0 || !error(jet).empty()) return;
  std::copy_n(&features_[jet * kFeatures], kFeatures, features);
  if (!recipe_.rounded) return;
  for (std::size_t i = 0; i < kFeatures; ++i) {
    const float steps = features[i] / kFeatureStep;
    features[i] = static_cast<std::int32_t>(steps + std::copysign(0.5f, steps)) * kFeatureStep;
  }
}

}  // namespace qg
