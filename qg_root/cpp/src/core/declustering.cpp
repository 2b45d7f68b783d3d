#include "qg/declustering.hpp"

#include <algorithm>

#include "core/floats.hpp"

namespace qg {

void decluster(const History& history, std::vector<Splitting>& splittings) {
  splittings.clear();
  const Node* const nodes = history.nodes.data();
  for (const Node* node = &history.jet(); node->harder >= 0; node = &nodes[node->harder]) {
    const double soft = nodes[node->softer].pt;
    Splitting& splitting = splittings.emplace_back();
    splitting.z = soft / (nodes[node->harder].pt + soft);
    splitting.delta_r2 = node->delta_r2, splitting.emission = node->softer;
  }
  // Both logarithms of several splittings share a vector.
  with_floats([&](auto f) {
    const int count = splittings.size();
    for (int first = 0; first < count; first += f.kLanes / 2) {
      const auto at = [&](int i) -> auto& { return splittings[std::min(first + i, count - 1)]; };
      const auto ln = f.ln(f.each([&](int i) { return i % 2 ? at(i / 2).delta_r2 : at(i / 2).z; }));
      for (int i = 0; i < f.kLanes / 2; ++i)
        at(i).ln_z = ln[2 * i], at(i).ln_delta_r = 0.5f * ln[2 * i + 1];
    }
  });
}

}  // namespace qg
