// Jets that wait to be measured together, which is several times quicker than one by one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "qg/features.hpp"
#include "qg/recipe.hpp"
#include "qg/softdrop.hpp"

namespace qg {

/// Fill next() and push() it until the batch is full(), then measure(), read the results and
/// clear(). A jet's results do not depend on the others. Use one for each thread.
class Batch {
 public:
  /// Takes the recipe's points, radius and engine.
  explicit Batch(const Recipe& recipe);

  /// The place for one more jet. It holds an earlier jet until it is reset.
  Constituents& next();
  /// Keep the jet in next(), and say whether its features are wanted.
  void push(bool with_features);

  std::size_t size() const { return results_.size(); }
  /// Whether more jets would gain nothing.
  bool full() const { return size() >= kJets || constituents_ >= kConstituents; }
  void clear() { results_.clear(), constituents_ = 0, extent_ = Extent::Primary; }

  void measure();

  /// nSD at each point; -1 for a jet that has no constituents, or has an error.
  const std::int16_t* counts(std::size_t jet) const { return counts_.data() + jet * points_; }
  /// A row of kFeatures if they were wanted and the jet was counted, and otherwise null.
  const float* features(std::size_t jet) const {
    return results_[jet].has_features ? &features_[jet * kFeatures] : nullptr;
  }
  /// The pT of the constituents' sum.
  double pt(std::size_t jet) const { return results_[jet].pt; }
  /// Why the jet cannot be clustered, as a BadJet would say; empty if it can.
  const std::string& error(std::size_t jet) const { return results_[jet].error; }

 private:
  static constexpr std::size_t kJets = 512, kConstituents = 64000;

  struct Result {
    bool wants_features, has_features = false;
    double pt = 0;
    std::string error = {};
  };

  Counter counter_;
  double radius_;
  std::size_t points_, constituents_ = 0;
  Extent extent_ = Extent::Primary;
  std::vector<Constituents> jets_;
  std::vector<Result> results_;
  std::vector<std::int16_t> counts_;
  std::vector<float> features_;
};

}  // namespace qg
