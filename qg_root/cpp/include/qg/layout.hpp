// Which columns of a tree make a jet. An empty name means that there is no such column.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace qg {

/// How constituents belong to jets.
enum class Link {
  Single,      ///< the entry is one jet
  Table,       ///< rows of (jet_index, constituent_index), as in PFNano
  Index,       ///< each constituent has a jet_index; a negative one means no jet
  Nested,      ///< a vector of constituents for each jet
  References,  ///< a TRefArray for each jet, as in Delphes
  Cluster,     ///< the entry is an event of particles, to be clustered with anti-kT
  None,        ///< jets alone, for a tagger that is a column of the file
};

/// Give (px, py, pz, energy), or pt, phi and eta or y with an optional mass (or eta and energy).
struct ParticleColumns {
  std::string pt{}, eta{}, y{}, phi{}, mass{}, px{}, py{}, pz{}, energy{};
  std::string weight{};  ///< multiplies the four-momentum, as a PUPPI weight does
  std::string charge{}, pdg_id{};
  std::string id{};      ///< what References point to
  bool neutral = false;  ///< the whole collection has no charge
};

/// Without pt, or without eta and y, the summed constituents stand in.
struct JetColumns {
  std::string pt{}, eta{}, y{}, mass{};
  std::string raw_factor{};      ///< constituents sum to pt * (1 - raw_factor)
  std::string flavour{};         ///< PDG code of the truth label
  std::string flavour_index{};   ///< where the labels belong to another collection
  bool signed_flavour = true;    ///< if not, a negative code means unmatched
  std::string n_constituents{};  ///< a jet with fewer is incomplete
};

struct Layout {
  Link link = Link::Single;
  std::vector<ParticleColumns> constituents{};  ///< several only with Link::References
  JetColumns jets{};
  std::string jet_index{}, constituent_index{}, references{};
  std::vector<std::string> event{};  ///< together they identify an event; the last is its number
  double unit = 1, jet_unit = 1;     ///< GeV per stored unit, of constituents and of jets
  double min_jet_pt = 20;            ///< GeV, with Link::Cluster
  /// A jet is incomplete if its constituents' pT, over its own raw pT, lies outside this range.
  std::array<double, 2> closure{0, 1e300};
  bool keep_partial_jets = false;  ///< count incomplete jets as they are stored

  static Layout from_json(const std::string& text);
};

}  // namespace qg
