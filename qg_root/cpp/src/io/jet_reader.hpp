// Turns the columns of an entry into jets and their constituents, whatever the layout.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "io/columns.hpp"
#include "qg/constituents.hpp"
#include "qg/layout.hpp"
#include "qg/recipe.hpp"

namespace qg {

struct Kinematics {
  double pt, eta, y;
};

/// Holds the current entry's links, so each processing slot takes its own copy.
class JetReader {
 public:
  JetReader(Columns& columns, const Layout& layout, const ConstituentRecipe& recipe);

  /// Take up an entry; returns its number of jets.
  std::size_t open(const Row& row);

  /// The constituents that pass the recipe's cuts or, without `cuts`, all of them.
  void gather(std::size_t jet, Constituents& out, bool cuts = true) const;

  /// Whether a jet has fewer constituents than it counts or refers to.
  bool lacks_constituents(std::size_t jet) const;

  /// As stored, or else of the summed constituents.
  Kinematics kinematics(std::size_t jet) const;
  /// pT, eta, phi and mass of all the jet's constituents together.
  Momentum summed(std::size_t jet) const;
  /// The pT in GeV that the constituents should sum to; NaN where the layout has none.
  double raw_pt(std::size_t jet) const;
  int flavour(std::size_t jet) const;
  /// A column's value for a jet: its own from an array, or the entry's from a scalar.
  double value(const Handle& column, std::size_t jet) const;

  std::uint64_t event_number() const;
  std::uint64_t event_key() const;

 private:
  struct Source {
    Coordinates coordinates;
    std::array<Handle, 4> momentum;
    Handle weight, charge, pdg_id, id;
    bool neutral;
  };
  struct Member {
    int source, index;  // an index of -1 stands for a link that leads nowhere
  };

  Source attach(Columns& columns, const ParticleColumns& names) const;
  std::size_t size(const Source& source) const { return (*row_)[source.momentum[0]].size(); }
  Momentum momentum(const Source& source, int index) const;
  bool charged(const Source& source, int index) const;
  void check_lengths() const;
  void link_by_index();
  void link_by_reference();
  void link_by_clustering();

  Layout layout_;
  double radius_, min_pt_;
  bool charged_only_, reads_charge_;
  std::vector<Source> sources_;
  Handle pt_, eta_, y_, mass_, raw_factor_, flavour_, flavour_index_, n_constituents_;
  Handle jet_index_, constituent_index_, references_;
  std::vector<Handle> event_;

  const Row* row_ = nullptr;
  std::vector<std::size_t> offsets_;  // where each jet's constituents start
  std::vector<Member> members_;       // empty where constituents are stored jet by jet
  std::vector<std::size_t> cursor_;
  std::unordered_map<std::uint32_t, Member> by_id_;
  mutable Constituents scratch_;
};

}  // namespace qg
