// From jets' constituents to their nSD and features, for files, data frames and arrays alike.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "qg/recipe.hpp"

namespace qg {

/// Features that are whole multiples of this take half the room in a job's records.
inline constexpr float kFeatureStep = 0x1p-11f;

inline double rapidity(double pt, double eta, double mass) {
  return mass > 0 ? std::asinh(pt * std::sinh(eta) / std::sqrt(pt * pt + mass * mass)) : eta;
}

/// Jets wait here to be analysed together, which is several times quicker than one by one. Fill
/// next() and push() it until full(), then analyse(), take the results and clear(). A jet's results
/// do not depend on the others. Use one for each thread.
class Analyser {
 public:
  explicit Analyser(const ConstituentRecipe& recipe);

  /// The place for one more jet. It holds an earlier jet until it is reset.
  Constituents& next();
  /// Keep the jet in next(), smeared if the recipe says so.
  void push(std::uint64_t event_key);

  /// Whether more jets would gain nothing.
  bool full() const { return size_ >= kJets || constituents_ >= kConstituents; }
  void clear() { size_ = constituents_ = 0; }

  void analyse();

  /// Write a jet's nSD at each point and, if the recipe asks and it has any, its row of features.
  void copy(std::size_t jet, std::int16_t* counts, float* features) const;
  /// Of its constituents together, after any smearing.
  double summed_pt(std::size_t jet) const { return results_[jet].summed_pt; }
  /// Why it cannot be clustered, as a BadJet would say; empty if it can.
  const std::string& error(std::size_t jet) const { return results_[jet].error; }

 private:
  // Enough that jets of a size find each other, and few enough to stay in the processor's cache.
  static constexpr std::size_t kJets = 512, kConstituents = 64000;

  struct Result {
    double summed_pt = 0;
    std::string error;
  };

  ConstituentRecipe recipe_;
  Counter counter_;
  Constituents smeared_;
  std::size_t size_ = 0, constituents_ = 0;
  // By jet:
  std::vector<Constituents> jets_;
  std::vector<Result> results_;
  std::vector<std::int16_t> counts_;
  std::vector<float> features_;
};

}  // namespace qg
