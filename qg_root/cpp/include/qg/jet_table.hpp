// The compact record of jets, from which every fit and tag follows without the constituents.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

namespace qg {

/// Why a jet is not tagged. These values are stored in friends.
enum Status : std::int8_t {
  kTagged = 0,
  kNoConstituents = 1,
  kNotSelected = 2,
  kOutsideBins = 3,
  kNoFit = 4,
  kBadJet = 5,
  kIncomplete = 6,
};

/// Each Status as results.json names it.
inline constexpr const char* kStatusNames[] = {
    "tagged", "no_constituents", "not_selected", "outside_bins", "no_fit", "bad_jet", "incomplete"};
static_assert(std::size(kStatusNames) == kIncomplete + 1);

struct Entry {
  std::uint64_t event;  ///< its number
  std::uint64_t key;    ///< a hash of what identifies it
  std::int64_t jets;
};

/// A jet before any selection.
struct Measured {
  float pt = 0, abs_eta = 0, abs_y = 0;
  std::int16_t flavour = 0;  ///< absolute PDG code of the truth label
  std::int16_t status = kTagged;
};

/// What a selection makes of a jet.
struct Choice {
  double weight = 1;
  float pt_scale = 1;  ///< of a variation
  std::int16_t sample = -1, status = kNotSelected;
};

/// Both together: what fits and tags see of a jet, beside its nSD and features.
struct Jet {
  std::uint64_t event_key = 0;
  double weight = 1;
  float pt = 0, abs_y = 0;
  std::int16_t flavour = 0, sample = -1;
  std::int8_t status = kTagged;
};

inline Jet combine(const Entry& entry, const Measured& jet, const Choice& choice) {
  // That a jet is incomplete matters only if it is selected.
  const bool unusable = jet.status == kNoConstituents || jet.status == kBadJet;
  const std::int8_t status = unusable || choice.status == kTagged ? jet.status : choice.status;
  return {entry.key,     choice.weight, jet.pt * choice.pt_scale, jet.abs_y, jet.flavour,
          choice.sample, status};
}

struct JetTable {
  std::vector<Entry> entries;
  std::vector<Measured> jets;
  // A row for each jet:
  std::vector<std::int16_t> counts;  ///< nSD at each of the recipe's points
  std::vector<float> features;       ///< if the recipe asks for them
  std::vector<float> found;          ///< pT, eta, phi and mass, for jets clustered here

  void clear() { entries.clear(), jets.clear(), counts.clear(), features.clear(), found.clear(); }
};

/// Of one selection, for the jets of a JetTable.
struct Choices {
  std::vector<Choice> jets;
  std::vector<float> extras;  ///< a row for each jet; NaN where it is not selected

  void clear() { jets.clear(), extras.clear(); }
};

/// Lengthen `values` by a row of `fill`, and point to it.
template <class T>
T* add_row(std::vector<T>& values, std::size_t width, T fill = {}) {
  values.resize(values.size() + width, fill);
  return values.data() + values.size() - width;
}

}  // namespace qg
