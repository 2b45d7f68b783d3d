// Every call into FastJet.
#include <algorithm>
#include <fastjet/ClusterSequence.hh>

#include "qg/anti_kt.hpp"
#include "qg/error.hpp"
#include "qg/history.hpp"

namespace qg {
namespace {

// The banner would land in the middle of a progress bar or of a config printed to stdout.
// Results and reports credit FastJet instead.
const bool kBannerSilenced = (fastjet::ClusterSequence::set_fastjet_banner_stream(nullptr), true);

template <class Reader>
void cluster(const std::vector<Momentum>& momenta, Coordinates coordinates,
             const fastjet::JetDefinition& definition, Reader read) try {
  std::vector<fastjet::PseudoJet> particles;
  particles.reserve(momenta.size());
  for (const Momentum& stored : momenta) {
    const auto [px, py, pz, e] = to_cartesian(stored, coordinates);
    particles.emplace_back(px, py, pz, e);
  }
  read(fastjet::ClusterSequence(particles, definition));
} catch (const fastjet::Error& error) {  // not a std::exception
  throw BadJet("FastJet cannot cluster a jet: " + error.message());
}

}  // namespace

void cluster_with_fastjet(const Constituents& jet, History& history) {
  // The strategy decides how exact ties fall, so it stays the default that fjcontrib uses.
  thread_local const fastjet::JetDefinition definition(fastjet::cambridge_algorithm,
                                                       fastjet::JetDefinition::max_allowable_R);
  history.nodes.clear();
  history.tolerance = 0;
  cluster(jet.momenta(), jet.coordinates(), definition, [&](const fastjet::ClusterSequence& cs) {
    const auto at = [&](int step) -> auto& { return cs.jets()[cs.history()[step].jetp_index]; };
    for (std::size_t step = 0; step < 2 * jet.size() - 1; ++step) {
      int harder = cs.history()[step].parent1, softer = cs.history()[step].parent2;
      double delta_r2 = 0;
      if (step < jet.size()) {
        harder = softer = -1;
      } else if (softer < 0) {
        throw BadJet("a constituent runs along the beam, so it belongs to no jet");
      } else {
        if (at(harder).pt2() < at(softer).pt2()) std::swap(harder, softer);
        delta_r2 = at(harder).squared_distance(at(softer));
      }
      const fastjet::PseudoJet& p = at(step);
      history.nodes.push_back({p.pt(), p.rap(), p.phi(), delta_r2, harder, softer});
    }
  });
}

std::vector<std::vector<int>> anti_kt(const std::vector<Momentum>& particles,
                                      Coordinates coordinates, double radius, double min_pt) {
  std::vector<std::vector<int>> jets;
  const fastjet::JetDefinition definition(fastjet::antikt_algorithm, radius);
  cluster(particles, coordinates, definition, [&](const fastjet::ClusterSequence& cs) {
    for (const fastjet::PseudoJet& jet : fastjet::sorted_by_pt(cs.inclusive_jets(min_pt))) {
      std::vector<int>& members = jets.emplace_back();
      for (const auto& particle : jet.constituents())
        members.push_back(particle.cluster_hist_index());
      std::sort(members.begin(), members.end());
    }
  });
  return jets;
}

}  // namespace qg
