#include "qg/batch.hpp"

namespace qg {

Batch::Batch(const Recipe& recipe)
    : counter_(recipe.points, recipe.radius, recipe.engine),
      radius_(recipe.radius),
      points_(recipe.points.size()) {}

Constituents& Batch::next() {
  if (jets_.size() == size()) jets_.emplace_back();
  return jets_[size()];
}

void Batch::push(bool with_features) {
  constituents_ += next().size();
  results_.push_back({with_features});
  if (with_features) extent_ = Extent::Whole;
  if (with_features && features_.size() < size() * kFeatures) features_.resize(size() * kFeatures);
}

void Batch::measure() {
  counts_.resize(size() * points_);
  counter_.count(jets_.data(), size(), counts_.data(), extent_,
                 [&](std::size_t jet, const BadJet* error) {
                   Result& result = results_[jet];
                   if (error) return void(result.error = error->what());
                   result.pt = counter_.history().jet().pt;
                   result.has_features = result.wants_features;
                   if (result.has_features)
                     compute_features(jets_[jet], counter_.history(), counter_.splittings(),
                                      radius_, &features_[jet * kFeatures]);
                 });
}

}  // namespace qg
