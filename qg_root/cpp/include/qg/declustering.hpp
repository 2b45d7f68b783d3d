// The walk down the harder branch of a merge history.
#pragma once

#include <vector>

#include "qg/history.hpp"

namespace qg {

/// One emission from the harder branch: a point in the primary Lund plane.
struct Splitting {
  double z;          ///< min(pT1, pT2) / (pT1 + pT2)
  double delta_r2;   ///< squared angle
  float ln_z;        ///< ln z, and at least -88
  float ln_delta_r;  ///< ln of the angle; -44 for two particles in one place
  int emission;      ///< the softer branch, as an index into History::nodes
};

/// Undo the merges from the last, following the branch of larger pT.
void decluster(const History& history, std::vector<Splitting>& splittings);

}  // namespace qg
