// The angular smearing of arXiv:2112.11352, Eq. 6.
#pragma once

#include <cstdint>

#include "qg/constituents.hpp"

namespace qg {

/// sigma_0 = 0.028 / (1 + exp((pT - 25 GeV) / 0.1 GeV)).
double smearing_width(double pt);

/// Move eta and phi of each constituent by Gaussian noise of width `scale` * sigma_0, keeping its
/// pT and mass. The noise depends on the seed, the event and the particle alone.
void smear(const Constituents& jet, double scale, std::uint64_t seed, std::uint64_t event_key,
           Constituents& smeared);

}  // namespace qg
