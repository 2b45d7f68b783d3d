#include "qg/constituents.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "qg/error.hpp"

namespace qg {

Momentum to_cartesian(const Momentum& p, Coordinates coordinates) {
  if (coordinates == Coordinates::PxPyPzE) return p;
  const double px = p[0] * std::cos(p[2]);
  const double py = p[0] * std::sin(p[2]);
  if (coordinates == Coordinates::PtYPhiM) {
    const double mt = std::sqrt(p[0] * p[0] + p[3] * p[3]);
    return {px, py, mt * std::sinh(p[1]), mt * std::cosh(p[1])};
  }
  const double pz = p[0] * std::sinh(p[1]);
  if (coordinates == Coordinates::PtEtaPhiE) return {px, py, pz, p[3]};
  return {px, py, pz, std::sqrt(px * px + py * py + pz * pz + p[3] * p[3])};
}

Momentum to_pt_eta_phi_m(const Momentum& p, Coordinates coordinates) {
  if (coordinates == Coordinates::PtEtaPhiM) return p;
  const auto [px, py, pz, e] = to_cartesian(p, coordinates);
  const double pt2 = px * px + py * py;
  const double pt = std::sqrt(pt2);
  return {pt, std::asinh(pz / pt), std::atan2(py, px),
          std::sqrt(std::max(0.0, (e + pz) * (e - pz) - pt2))};
}

void Constituents::refuse_momentum(Momentum p, double scale) {
  std::ostringstream text;
  text << "a constituent has the momentum (" << p[0] << ", " << p[1] << ", " << p[2] << ", " << p[3]
       << ")";
  if (scale != 1) text << " and the weight " << scale;
  text << ", with a value that is NaN, infinite, negative or out of all range";
  throw BadJet(text.str());
}

void Constituents::refuse_size() {
  throw BadJet("a jet has more than " + std::to_string(kMaxConstituents) +
               " constituents, the limit");
}

Momentum Constituents::total() const {
  Momentum sum{};
  for (const Momentum& stored : momenta_) {
    const Momentum p = to_cartesian(stored, coordinates_);
    for (int i = 0; i < 4; ++i) sum[i] += p[i];
  }
  return sum;
}

}  // namespace qg
