#include "qg/declustering.hpp"

#include <cmath>

namespace qg {

void decluster(const History& history, std::vector<Splitting>& splittings) {
  splittings.clear();
  const std::vector<Node>& nodes = history.nodes;
  for (const Node* node = &history.jet(); node->harder >= 0; node = &nodes[node->harder]) {
    const double soft = nodes[node->softer].pt;
    const double z = soft / (nodes[node->harder].pt + soft);
    splittings.push_back(
        {z, node->delta_r2, std::log(z), 0.5 * std::log(node->delta_r2), node->softer});
  }
}

}  // namespace qg
