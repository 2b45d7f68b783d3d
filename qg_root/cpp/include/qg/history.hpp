// The Cambridge/Aachen merge history of one jet, and the two engines that make it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "qg/constituents.hpp"

namespace qg {

/// A constituent, or the merge of two earlier nodes.
struct Node {
  double pt;        ///< GeV
  double y;         ///< rapidity
  double phi;       ///< from an origin of the engine's choosing: use differences only
  double delta_r2;  ///< squared distance between the two parents; 0 for a constituent
  int harder;       ///< the parent of larger pT; -1 for a constituent
  int softer;
};

struct History {
  /// The n constituents in input order, then the n - 1 merges in the order they happened.
  std::vector<Node> nodes;
  /// How far a distance may lie from FastJet's through rounding; 0 if FastJet made the history.
  double tolerance = 0;

  int constituents() const { return static_cast<int>(nodes.size() + 1) / 2; }
  const Node& jet() const { return nodes.back(); }
};

/// Squared distance in rapidity and azimuth.
inline double distance2(const Node& a, const Node& b) {
  constexpr double kPi = 3.141592653589793238;
  const double apart = std::abs(a.phi - b.phi), dphi = std::min(apart, 2 * kPi - apart);
  return dphi * dphi + (a.y - b.y) * (a.y - b.y);
}

/// The authority: FastJet's C/A with the E-scheme and unlimited radius. Needs a constituent.
void cluster_with_fastjet(const Constituents& jet, History& history);

/// Which nodes are wanted. nSD needs only the harder branch and its emissions, and leaves the
/// others unset.
enum class Extent { Primary, Whole };

/// The same history from SIMD code for one instruction set, which takes a jet in each lane.
struct Kernel {
  struct Pass {
    int lanes;
    std::size_t largest;  ///< the most constituents that a jet may have
    /// Takes up to `lanes` jets that have constituents, all in the same coordinates. Returns a bit
    /// for each usable history: not for a jet in which rounding could change a merge, or which of
    /// two branches is the harder. No jet's outcome depends on the others.
    unsigned (*cluster)(const Constituents* const* jets, int count, Extent extent,
                        History* histories);
  };

  const char* name;
  std::array<Pass, 2> passes;  ///< in single and in double precision
};

/// The kernels that this build has and this processor runs, fastest first.
const std::vector<Kernel>& kernels();

}  // namespace qg
