// What is done to each jet between reading it and recording it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "qg/softdrop.hpp"

namespace qg {

struct Selection {
  using Range = std::array<double, 2>;  ///< the lower edge is inside, the upper one is not
  Range pt{0, 1e300}, abs_eta{0, 1e300}, abs_y{0, 1e300};
  std::string jets{}, events{};  ///< expressions
};

/// A sample that a file's jets may belong to.
struct Region {
  int sample = 0;
  Selection selection{};
};

struct Recipe {
  double radius = 0;  ///< R0
  std::vector<SoftDrop> points{};
  std::string engine = "auto";
  bool features = false;  ///< also record what the calibrated tagger needs
  bool charges = false;   ///< let those features know which constituents are charged, if stored

  double min_constituent_pt = 0;
  bool charged_only = false;
  double smearing = 0;
  std::uint64_t seed = 0;

  Selection selection{};
  std::vector<Region> regions{Region{}};
  std::string weight{};               ///< an expression; empty for unit weights
  std::vector<std::string> extras{};  ///< columns to record beside each jet
  bool skip_bad_jets = false;
  /// Whether the expressions may hold any C++. No JSON sets it, so that no model can.
  bool trusted = false;

  static Recipe from_json(const std::string& text);
};

}  // namespace qg
