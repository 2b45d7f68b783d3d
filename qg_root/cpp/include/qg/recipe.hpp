// What is done to each jet between reading it and recording it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "qg/softdrop.hpp"

namespace qg {

/// The costly part, which needs the constituents.
struct ConstituentRecipe {
  double radius = 0;  ///< R0
  std::vector<SoftDrop> points{};
  std::string engine = "auto";
  bool features = false;  ///< also record what the calibrated tagger needs
  bool charges = false;   ///< let those features know which constituents are charged, if stored
  bool rounded = false;   ///< round them to kFeatureStep

  double min_constituent_pt = 0;
  bool charged_only = false;
  double smearing = 0;
  std::uint64_t seed = 0;
  bool skip_bad_jets = false;
};

struct Selection {
  using Range = std::array<double, 2>;  ///< the lower edge is inside, the upper one is not
  Range pt{0, 1e300}, abs_eta{0, 1e300}, abs_y{0, 1e300};
  std::string jets{}, events{};  ///< expressions
  /// Of the jets that pass all the above, keep so many of the highest pT; 0 keeps all.
  int leading = 0;
  /// "forward" or "central": of the two leading jets, keep that of larger or smaller |eta|.
  std::string dijet{};
};

/// A sample that a file's jets may belong to.
struct Region {
  int sample = 0;
  Selection selection{};
  Selection group{};     ///< of the sample's group that the file is in; it applies first
  std::string weight{};  ///< an expression; empty for unit weights
};

/// The cheap part, which needs only the jets' and the events' own columns.
struct SelectionRecipe {
  Selection selection{};
  std::vector<Region> regions{Region{}};
  std::vector<std::string> extras{};  ///< expressions to record beside each selected jet
  std::string varied_pt{};            ///< an expression that stands in for the jets' pT
  std::string weight_factor{};        ///< an expression that multiplies their weights
};

struct Recipe : ConstituentRecipe, SelectionRecipe {
  /// Whether the expressions may hold any C++. No JSON sets it, so that no model can.
  bool trusted = false;

  static Recipe from_json(const std::string& text);
};

}  // namespace qg
