#include "qg/analyser.hpp"

#include <cmath>

#include "qg/features.hpp"
#include "qg/smearing.hpp"

namespace qg {

Analyser::Analyser(const ConstituentRecipe& recipe)
    : recipe_(recipe), counter_(recipe.points, recipe.radius, recipe.engine) {}

void Analyser::analyse(const Constituents& jet, std::uint64_t event_key, std::int16_t* counts,
                       float* features) {
  const bool smears = recipe_.smearing > 0;
  if (smears) smear(jet, recipe_.smearing, recipe_.seed, event_key, smeared_);
  const Constituents& seen = smears ? smeared_ : jet;
  counter_.count(seen, counts);
  if (!recipe_.features || seen.size() == 0) return;
  compute_features(seen, counter_.history(), counter_.splittings(), recipe_.radius, features);
  if (!recipe_.rounded) return;
  for (std::size_t i = 0; i < kFeatures; ++i) {
    const float steps = features[i] / kFeatureStep;
    features[i] = static_cast<std::int32_t>(steps + std::copysign(0.5f, steps)) * kFeatureStep;
  }
}

}  // namespace qg
