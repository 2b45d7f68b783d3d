// The particles of one jet, as the input stores them.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

namespace qg {

/// Well above a central Pb-Pb jet of R = 1, which has a few thousand.
inline constexpr std::size_t kMaxConstituents = 20000;

/// What the four numbers of a Momentum mean.
enum class Coordinates { PtEtaPhiM, PtYPhiM, PtEtaPhiE, PxPyPzE };

/// Four numbers in the order that their Coordinates name; momenta in GeV.
using Momentum = std::array<double, 4>;

inline double transverse_momentum(const Momentum& p, Coordinates coordinates) {
  return coordinates == Coordinates::PxPyPzE ? std::sqrt(p[0] * p[0] + p[1] * p[1]) : p[0];
}
Momentum to_cartesian(const Momentum& p, Coordinates coordinates);
Momentum to_pt_eta_phi_m(const Momentum& p, Coordinates coordinates);

class Constituents {
 public:
  explicit Constituents(Coordinates coordinates = Coordinates::PtEtaPhiM)
      : coordinates_(coordinates) {}

  /// Start another jet, keeping the memory.
  void reset(Coordinates coordinates, bool knows_charge = false) {
    coordinates_ = coordinates;
    knows_charge_ = knows_charge;
    momenta_.clear();
    charged_.clear();
  }

  /// Add a particle whose four-momentum is multiplied by `scale` (units, a PUPPI weight).
  /// A negative mass becomes 0. Padding (no pT) and particles below `min_pt` are left out.
  /// Throws BadJet for a value that is no momentum, and past kMaxConstituents.
  void add(Momentum p, double scale = 1, double min_pt = 0, bool charged = false) {
    const bool cartesian = coordinates_ == Coordinates::PxPyPzE;
    const bool has_mass = !cartesian && coordinates_ != Coordinates::PtEtaPhiE;
    const double pt = transverse_momentum(p, coordinates_) * scale;
    if (pt == 0) return;
    // The limits lie far beyond any detector, yet keep squares and exponentials finite. NaN fails.
    const double size = std::abs(p[0]) + std::abs(p[1]) + std::abs(p[2]) + std::abs(p[3]) + scale;
    if (!(size < 1e12 && pt > 0 && scale > 0 && (has_mass || p[3] > 0) &&
          (cartesian || std::abs(p[1]) < 100)))
      refuse_momentum(p, scale);
    if (pt < min_pt) return;
    if (momenta_.size() == kMaxConstituents) refuse_size();

    // max(mass, 0) without a branch: photons and hadrons come in no predictable order.
    const double last = 0.5 * (p[3] + std::abs(p[3])), spatial = cartesian ? scale : 1;
    momenta_.push_back({p[0] * scale, p[1] * spatial, p[2] * spatial, last * scale});
    charged_.push_back(charged);
  }

  Coordinates coordinates() const { return coordinates_; }
  const std::vector<Momentum>& momenta() const { return momenta_; }
  /// 1 for each particle that has a charge, of whichever sign.
  const std::vector<float>& charged() const { return charged_; }
  bool knows_charge() const { return knows_charge_; }
  std::size_t size() const { return momenta_.size(); }

  /// The sum of the four-momenta, as (px, py, pz, E).
  Momentum total() const;

 private:
  [[noreturn]] static void refuse_momentum(Momentum p, double scale);
  [[noreturn]] static void refuse_size();

  Coordinates coordinates_;
  std::vector<Momentum> momenta_;
  std::vector<float> charged_;
  bool knows_charge_ = false;
};

}  // namespace qg
