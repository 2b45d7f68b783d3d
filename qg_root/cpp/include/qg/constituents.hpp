// The particles of one jet, as the input stores them.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace qg {

/// Well above a central Pb-Pb jet of R = 1, which has a few thousand.
inline constexpr std::size_t kMaxConstituents = 20000;

/// What the four numbers of a Momentum mean.
enum class Coordinates { PtEtaPhiM, PtYPhiM, PtEtaPhiE, PxPyPzE };

/// Four numbers in the order that their Coordinates name; momenta in GeV.
using Momentum = std::array<double, 4>;

double transverse_momentum(const Momentum& p, Coordinates coordinates);
Momentum to_cartesian(const Momentum& p, Coordinates coordinates);
Momentum to_pt_eta_phi_m(const Momentum& p, Coordinates coordinates);

class Constituents {
 public:
  explicit Constituents(Coordinates coordinates = Coordinates::PtEtaPhiM)
      : coordinates_(coordinates) {}

  /// Start another jet, keeping the memory.
  void reset(Coordinates coordinates) {
    coordinates_ = coordinates;
    momenta_.clear();
  }

  /// Add a particle whose four-momentum is multiplied by `scale` (units, a PUPPI weight).
  /// A negative mass becomes 0. Padding (no pT) and particles below `min_pt` are left out.
  /// Throws BadJet for a value that is no momentum, and past kMaxConstituents.
  void add(Momentum p, double scale = 1, double min_pt = 0);

  Coordinates coordinates() const { return coordinates_; }
  const std::vector<Momentum>& momenta() const { return momenta_; }
  std::size_t size() const { return momenta_.size(); }

  /// The sum of the four-momenta, as (px, py, pz, E).
  Momentum total() const;

 private:
  Coordinates coordinates_;
  std::vector<Momentum> momenta_;
};

}  // namespace qg
