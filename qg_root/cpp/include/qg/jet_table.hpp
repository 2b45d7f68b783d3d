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

struct Jet {
  std::uint64_t event_key = 0;  ///< a hash, shared by the jets of an event
  double weight = 1;
  float pt = 0, abs_y = 0;
  std::int16_t flavour = 0;  ///< absolute PDG code of the truth label, for validation only
  std::int16_t sample = -1;
  std::int8_t status = kTagged;
};

struct Entry {
  std::uint64_t event;
  std::int64_t jets;
};

struct JetTable {
  std::vector<Entry> entries;
  std::vector<Jet> jets;
  // A row for each jet:
  std::vector<std::int16_t> counts;  ///< nSD at each of the recipe's points
  std::vector<float> features;       ///< if the recipe asks for them
  std::vector<float> extras;         ///< the recipe's extra columns
  std::vector<float> found;          ///< pT, eta, phi and mass, for jets clustered here

  void clear() {
    entries.clear(), jets.clear(), counts.clear(), features.clear(), extras.clear(), found.clear();
  }
};

}  // namespace qg
