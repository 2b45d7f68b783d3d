// The reference for nSD: fjcontrib's IteratedSoftDrop, sharing no code with qg_root.
#include <cstdint>
#include <fastjet/ClusterSequence.hh>
#include <fastjet/contrib/IteratedSoftDrop.hh>

extern "C" void multiplicities(const double* p, const std::int64_t* sizes, std::int64_t jets,
                               double z_cut, double beta, double theta_cut, double radius,
                               std::int32_t* out) {
  using namespace fastjet;
  ClusterSequence::set_fastjet_banner_stream(nullptr);
  const contrib::IteratedSoftDrop soft_drop(beta, z_cut, theta_cut, radius);
  const JetDefinition cambridge(cambridge_algorithm, JetDefinition::max_allowable_R);
  for (std::int64_t jet = 0; jet < jets; ++jet) {
    std::vector<PseudoJet> particles;
    for (int i = 0; i < sizes[jet]; ++i, p += 4) particles.emplace_back(p[0], p[1], p[2], p[3]);
    const ClusterSequence sequence(particles, cambridge);
    // A null four-vector stays a jet of its own, far down the beam.
    const auto found = sorted_by_pt(sequence.inclusive_jets());
    out[jet] = found.empty() || found[0].pt() == 0 ? -1 : int(soft_drop.multiplicity(found[0]));
  }
}
