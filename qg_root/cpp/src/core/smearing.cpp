#include "qg/smearing.hpp"

#include <cmath>

#include "qg/random.hpp"

namespace qg {

double smearing_width(double pt) {
  const double x = (pt - 25) / 0.1;
  // Beyond 40 the step is complete in double precision, and further on exp would overflow.
  return x < -40 ? 0.028 : x > 40 ? 0 : 0.028 / (1 + std::exp(x));
}

void smear(const Constituents& jet, double scale, std::uint64_t seed, std::uint64_t event_key,
           Constituents& smeared) {
  smeared.reset(Coordinates::PtEtaPhiM, jet.knows_charge());
  for (std::size_t i = 0; i < jet.size(); ++i) {
    Momentum p = to_pt_eta_phi_m(jet.momenta()[i], jet.coordinates());
    const std::uint64_t key = mix_number(mix_number(mix_number(event_key, p[0]), p[1]), p[2]);
    // Box-Muller. Single precision is ample for noise, and twice as fast.
    const float length = std::sqrt(-2 * std::log(float(uniform(key, seed, Stream::Smearing))));
    const float angle = 6.283185307179586 * uniform(key, seed, Stream::SmearingAngle);
    const double step = scale * smearing_width(p[0]) * length;
    p[1] += step * std::cos(angle);
    p[2] += step * std::sin(angle);
    smeared.add(p, 1, 0, jet.charged()[i]);
  }
}

}  // namespace qg
