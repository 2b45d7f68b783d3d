// Jet finding, for events that come with particles but no jets.
#pragma once

#include <vector>

#include "qg/constituents.hpp"

namespace qg {

/// The anti-kT jets above `min_pt` (GeV), hardest first, each as indices into `particles`.
std::vector<std::vector<int>> anti_kt(const std::vector<Momentum>& particles,
                                      Coordinates coordinates, double radius, double min_pt);

}  // namespace qg
