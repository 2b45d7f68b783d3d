// Every threshold here is a smooth step, so a feature is continuous in the momenta and two
// clustering engines that agree up to rounding give the same features up to rounding.
//
// For a merge, kT = pT(softer) * angle in GeV, and x is the two branches' share of the jet's
// scalar pT.
#include "qg/features.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/floats.hpp"

namespace qg {
namespace {

constexpr float kLnLundStep = 1.3862944f;  // ln 4
static_assert(kLundAngles[1] == 4 * kLundAngles[0] && kLundKts[1] == 4 * kLundKts[0]);

// Angles that do not scale with R0: a wider jet gains mostly radiation that is not its own.
constexpr float kInner = 0.4f, kCore = 0.15f;

// Keep logarithms and ratios finite for a jet of one particle, or of next to no momentum.
constexpr float kShapeFloor = 1e-3f;
constexpr double kTinyPt = 1e-30;

/// Rises from 0 to 1 as a value passes `threshold`; takes the value's square.
template <class Value>
QG_INLINE Value step(Value value2, float threshold) {
  return value2 / (value2 + threshold * threshold);
}

/// Falls from 1 to 0 as an angle passes `reach`, beyond which uniform radiation outweighs the
/// jet's.
template <class Value>
QG_INLINE Value within(Value angle2, float reach) {
  return 1 - step(angle2, reach);
}

/// What lies below a node of the history.
struct alignas(16) Branch {
  float size;     // constituents
  float charged;  // of them
  float subjets;  // resolved at kT = 1/8 GeV: the size's infrared- and collinear-safe twin
  float pt;
};

/// Columns of floats in memory that the thread keeps. They end in zeros, which fill the last vector
/// and add nothing to any sum.
template <std::size_t Count>
QG_INLINE std::array<float*, Count> columns(std::vector<float>& storage, int length) {
  const std::size_t stride = length + kMostFloats;
  if (storage.size() < Count * stride) storage.resize(Count * stride);
  std::array<float*, Count> all;
  for (std::size_t c = 0; c < Count; ++c)
    std::fill_n((all[c] = &storage[c * stride]) + length, kMostFloats, 0.f);
  return all;
}

struct Scratch {
  std::vector<Branch> branches;  // by node
  std::vector<float> particles, merges, emissions;
};

/// The features of one jet, with the Floats F running over its particles, merges or emissions.
template <class F>
class Description {
  using Vector = typename F::Vector;

 public:
  Description(const Constituents& jet, const History& history,
              const std::vector<Splitting>& splittings, double radius, Scratch& scratch)
      : nodes_(history.nodes.data()),
        constituents_(history.constituents()),
        emissions_(splittings.size()),
        per_radius_(1 / radius),
        per_radius2_(1 / (radius * radius)) {
    if (scratch.branches.size() < history.nodes.size())
      scratch.branches.resize(history.nodes.size());
    branches_ = scratch.branches.data();
    // All columns are filled before any is read, since a vector is slow to load from fresh numbers.
    const auto particles = list_particles(jet.charged().data(), scratch);
    const auto merges = list_merges(scratch);
    const auto emissions = list_emissions(splittings, scratch);
    sum_particles(particles);
    sum_merges(merges);
    sum_emissions(emissions);
    share_lund_plane(emissions);
    take_logarithms({&out.ln_sum_z2, &out.ln_sum_sqrt_z, &out.ln_sum_fourth_root_z,
                     &out.ln_les_houches, &out.ln_width, &out.ln_tree_sum_kt,
                     &out.ln_tree_sum_sqrt_kt});
    if (!jet.knows_charge()) out.sqrt_charged = -1;
  }

  Features out;

 private:
  static QG_INLINE Vector root(Vector v) { return F::root(v); }
  static QG_INLINE float sum(Vector v) { return F::sum(v); }
  static QG_INLINE float root_sum(Vector v) { return std::sqrt(sum(v)); }

  static QG_INLINE void take_logarithms(const std::array<float*, 7>& sums) {
    for (int first = 0; first < 7; first += F::kLanes) {
      const auto at = [&](int i) -> float& { return *sums[std::min(first + i, 6)]; };
      const Vector ln = F::ln(F::each(at) + kShapeFloor);
      for (int i = 0; i < F::kLanes; ++i) at(i) = ln[i];
    }
  }

  /// pT, the squared angle to the jet's axis, and charge.
  QG_INLINE std::array<float*, 3> list_particles(const float* charges, Scratch& scratch) {
    const auto all = columns<3>(scratch.particles, constituents_);
    const auto [pt, delta_r2, charged] = all;
    const Node axis = nodes_[2 * constituents_ - 2];
    // The scalar sum, because the vector sum can vanish.
    double total = kTinyPt;
    for (int i = 0; i < constituents_; ++i) {
      const Node& node = nodes_[i];
      total += node.pt;
      pt[i] = node.pt, delta_r2[i] = distance2(node, axis), charged[i] = charges[i];
      branches_[i] = {1, charges[i], 1, float(node.pt)};
    }
    per_pt_ = 1 / total;
    return all;
  }

  /// kT^2, the branches' pT, the squared angle, and the charged share of the softer branch.
  QG_INLINE std::array<float*, 4> list_merges(Scratch& scratch) {
    const auto all = columns<4>(scratch.merges, constituents_ - 1);
    const auto [kt2, pt, delta_r2, charged_share] = all;
    for (int i = 0; i < constituents_ - 1; ++i) {
      const Node& merge = nodes_[constituents_ + i];
      const Branch harder = branches_[merge.harder], softer = branches_[merge.softer];
      const float angle2 = merge.delta_r2, own_kt2 = softer.pt * softer.pt * angle2;
      kt2[i] = own_kt2, pt[i] = softer.pt + harder.pt, delta_r2[i] = angle2;
      charged_share[i] = softer.charged / softer.size;
      // An unresolved merge adds no subjet, whatever the softer branch holds.
      branches_[constituents_ + i] = {harder.size + softer.size, harder.charged + softer.charged,
                                      harder.subjets + step(own_kt2, 0.125f) * softer.subjets,
                                      float(merge.pt)};
    }
    return all;
  }

  struct Emissions {
    float *pt, *size, *charged, *subjets;       // of the softer branch
    float *core_pt, *core_size, *core_charged;  // of the harder one
    float *delta_r2, *ln_delta_r;
  };

  QG_INLINE Emissions list_emissions(const std::vector<Splitting>& splittings, Scratch& scratch) {
    const auto c = columns<9>(scratch.emissions, emissions_);
    const Emissions e{c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8]};
    for (int i = 0, node = 2 * constituents_ - 2; i < emissions_; ++i) {
      const Splitting& splitting = splittings[i];
      const Branch soft = branches_[splitting.emission];
      const Branch core = branches_[node = nodes_[node].harder];
      e.pt[i] = soft.pt, e.size[i] = soft.size, e.charged[i] = soft.charged;
      e.subjets[i] = soft.subjets;
      e.core_pt[i] = core.pt, e.core_size[i] = core.size, e.core_charged[i] = core.charged;
      e.delta_r2[i] = splitting.delta_r2, e.ln_delta_r[i] = splitting.ln_delta_r;
    }
    return e;
  }

  QG_INLINE void sum_particles(const std::array<float*, 3>& particles) {
    Vector above_1gev{}, z2{}, root_z{}, fourth_root_z{}, les_houches{}, width{};
    Vector inner{}, core{}, edge{};
    Vector tracks{}, hard_tracks{}, core_tracks{}, track_z{}, track_root_z{}, track_z2{},
        track_width{};
    for (int i = 0; i < constituents_; i += F::kLanes) {
      const Vector pt = F::load(particles[0] + i), delta_r2 = F::load(particles[1] + i);
      const Vector charged = F::load(particles[2] + i), present = F::first(constituents_ - i);
      const Vector z = pt * per_pt_, angle2 = delta_r2 * per_radius2_;
      const Vector angle = root(angle2), hard = step(pt * pt, 1), half_power = root(z);
      const Vector in_core = within(delta_r2, kCore);
      above_1gev += hard;
      z2 += z * z;
      root_z += half_power;
      fourth_root_z += root(half_power);
      les_houches += z * root(angle);
      width += z * angle;
      inner += present * within(delta_r2, kInner);
      core += present * in_core;
      edge += step(angle2 * angle2 * angle2, 0.75f * 0.75f * 0.75f);
      tracks += charged;
      hard_tracks += charged * hard;
      core_tracks += charged * in_core;
      track_z += charged * z;
      track_root_z += charged * half_power;
      track_z2 += charged * z * z;
      track_width += charged * z * angle;
    }
    out.sqrt_constituents = std::sqrt(float(constituents_));
    out.sqrt_constituents_1gev = root_sum(above_1gev);
    out.sqrt_constituents_inner = root_sum(inner);
    out.sqrt_constituents_core = root_sum(core);
    out.sqrt_constituents_edge = root_sum(edge);
    out.ln_sum_z2 = sum(z2);
    out.ln_sum_sqrt_z = sum(root_z);
    out.ln_sum_fourth_root_z = sum(fourth_root_z);
    out.ln_les_houches = sum(les_houches);
    out.ln_width = sum(width);
    out.sqrt_charged = root_sum(tracks);
    out.sqrt_charged_1gev = root_sum(hard_tracks);
    out.sqrt_charged_core = root_sum(core_tracks);
    out.charged_z = sum(track_z);
    out.charged_sqrt_z = sum(track_root_z);
    out.sqrt_charged_z2 = root_sum(track_z2);
    out.sqrt_charged_width = root_sum(track_width);
  }

  QG_INLINE void sum_merges(const std::array<float*, 4>& merges) {
    Vector count[4] = {}, by_root_x[4] = {}, by_x[2] = {}, wide{}, kt_sum{}, root_kt_sum{};
    Vector inner{}, core{}, tracks{};
    for (int i = 0; i < constituents_ - 1; i += F::kLanes) {
      const Vector kt2 = F::load(merges[0] + i), x = F::load(merges[1] + i) * per_pt_;
      const Vector delta_r2 = F::load(merges[2] + i), charged_share = F::load(merges[3] + i);
      const Vector root_x = root(x), scaled_kt = root(kt2) * per_pt_ * per_radius_;
      const Vector resolved = step(kt2, 0.5f) * root_x;
      count[0] += step(kt2, 0.125f);
      count[1] += step(kt2, 1);
      count[2] += step(kt2, 2);
      count[3] += step(kt2, 4);
      by_root_x[0] += step(kt2, 0.125f) * root_x;
      by_root_x[1] += step(kt2, 0.25f) * root_x;
      by_root_x[2] += resolved;
      by_root_x[3] += step(kt2, 1) * root_x;
      by_x[0] += step(kt2, 0.25f) * x;
      by_x[1] += step(kt2, 1) * x;
      wide += step(kt2, 0.0625f) * step(delta_r2 * per_radius2_, 0.25f);
      kt_sum += scaled_kt;
      root_kt_sum += root(scaled_kt);
      inner += resolved * within(delta_r2, kInner);
      core += resolved * within(delta_r2, kCore);
      tracks += resolved * charged_share;
    }
    out.sqrt_tree_kt0_125 = root_sum(count[0]);
    out.sqrt_tree_kt1 = root_sum(count[1]);
    out.sqrt_tree_kt2 = root_sum(count[2]);
    out.sqrt_tree_kt4 = root_sum(count[3]);
    out.tree_sqrt_x_kt0_125 = sum(by_root_x[0]);
    out.tree_sqrt_x_kt0_25 = sum(by_root_x[1]);
    out.tree_sqrt_x_kt0_5 = sum(by_root_x[2]);
    out.tree_sqrt_x_kt1 = sum(by_root_x[3]);
    out.tree_x_kt0_25 = sum(by_x[0]);
    out.tree_x_kt1 = sum(by_x[1]);
    out.tree_wide = sum(wide);
    out.ln_tree_sum_kt = sum(kt_sum);
    out.ln_tree_sum_sqrt_kt = sum(root_kt_sum);
    out.tree_sqrt_x_inner = sum(inner);
    out.tree_sqrt_x_core = sum(core);
    out.tree_sqrt_x_charged = sum(tracks);
  }

  /// Sums over the primary emissions, most of them weighted by the particles in a branch.
  QG_INLINE void sum_emissions(const Emissions& e) {
    Vector by_size{}, x_size{}, narrow_x_size{}, wide_core{}, narrow_core{}, hard_share{};
    Vector per_core{}, hard_z{}, by_x{}, narrow_x{}, by_subjets{}, subjets_inner{}, size_core{};
    Vector by_charged{}, x_charged{}, wide_charged_core{};
    for (int i = 0; i < emissions_; i += F::kLanes) {
      const Vector soft = F::load(e.pt + i), delta_r2 = F::load(e.delta_r2 + i);
      const Vector size = F::load(e.size + i), root_size = root(size);
      const Vector core_size = F::larger(F::load(e.core_size + i), Vector{} + 1);
      const Vector root_core = root(core_size), root_charged = root(F::load(e.charged + i));
      const Vector root_subjets = root(F::load(e.subjets + i));
      const Vector kt2 = soft * soft * delta_r2, x = (soft + F::load(e.core_pt + i)) * per_pt_;
      const Vector angle2 = delta_r2 * per_radius2_;
      const Vector wide = step(angle2, 0.375f), narrow = 1 - step(angle2, 0.1f);
      const Vector resolved = step(kt2, 0.25f), perturbative = step(kt2, 1), hard = step(kt2, 16);
      by_size += resolved * root_size;
      x_size += step(kt2, 0.5f) * x * root_size;
      narrow_x_size += narrow * perturbative * x * root_size;
      wide_core += wide * resolved * root_core;
      narrow_core += narrow * perturbative * root_core;
      hard_share += wide * step(kt2, 4) * size / (size + core_size);
      per_core += wide * hard / core_size;
      hard_z += wide * hard * soft * per_pt_;
      by_x += perturbative * x;
      narrow_x += narrow * perturbative * x;
      by_subjets += resolved * root_subjets;
      subjets_inner += resolved * root_subjets * within(delta_r2, kInner);
      size_core += resolved * root_size * within(delta_r2, kCore);
      by_charged += resolved * root_charged;
      x_charged += step(kt2, 0.5f) * x * root_charged;
      wide_charged_core += wide * resolved * root(F::load(e.core_charged + i));
    }
    out.primary_sqrt_size = sum(by_size);
    out.primary_x_sqrt_size = sum(x_size);
    out.primary_narrow_x_sqrt_size = sum(narrow_x_size);
    out.primary_wide_sqrt_core = sum(wide_core);
    out.primary_narrow_sqrt_core = sum(narrow_core);
    out.primary_hard_size_share = sum(hard_share);
    out.primary_hard_per_core = sum(per_core);
    out.primary_hard_z = sum(hard_z);
    out.primary_x = sum(by_x);
    out.primary_narrow_x = sum(narrow_x);
    out.primary_sqrt_subjets = sum(by_subjets);
    out.primary_sqrt_subjets_inner = sum(subjets_inner);
    out.primary_sqrt_size_core = sum(size_core);
    out.primary_sqrt_charged = sum(by_charged);
    out.primary_x_sqrt_charged = sum(x_charged);
    out.primary_wide_sqrt_charged_core = sum(wide_charged_core);
  }

  /// Each primary emission is shared between the four nearest cell centres, linearly in ln angle
  /// and ln kT. The outer cells take all that lies beyond them, except that the count fades to
  /// nothing one step below the lowest kT, which keeps it infrared and collinear safe.
  QG_INLINE void share_lund_plane(const Emissions& e) {
    // Tents of height 1 around 0, 1, 2 and 3, the last of which stays at 1.
    const auto share = [](const Vector& position, float centre, Vector& found) {
      found = F::larger(1 - F::abs(F::smaller(position, Vector{} + 3) - centre), Vector{});
    };
    Vector cells[kLundAngles.size()][kLundKts.size()] = {};
    const Vector ln_radius = -F::ln(Vector{} + per_radius_);
    for (int i = 0; i < emissions_; i += F::kLanes) {
      const Vector ln_angle = F::load(e.ln_delta_r + i);
      const Vector ln_kt = F::ln(F::load(e.pt + i) * float(1 / kLundKts[0])) + ln_angle;
      const Vector depth = F::larger((ln_radius - ln_angle) * (1 / kLnLundStep), Vector{});
      Vector by_angle[kLundAngles.size()], by_kt[kLundKts.size()];
      for (int c = 0; c < 4; ++c)
        share(depth, c, by_angle[c]), share(ln_kt * (1 / kLnLundStep), c, by_kt[c]);
      for (int a = 0; a < 4; ++a)
        for (int k = 0; k < 4; ++k) cells[a][k] += by_angle[a] * by_kt[k];
    }
    for (int a = 0; a < 4; ++a)
      for (int k = 0; k < 4; ++k) out.lund[a][k] = sum(cells[a][k]);
  }

  const Node* nodes_;
  Branch* branches_;
  int constituents_, emissions_;
  float per_radius_, per_radius2_;
  float per_pt_;  // 1 / scalar sum of pT
};

}  // namespace

const std::vector<FeatureInfo>& feature_table() {
  static const std::vector<FeatureInfo> table = [] {
#define QG_INFO(member, name, kind) {name, FeatureKind::kind},
    std::vector<FeatureInfo> all{QG_FEATURES(QG_INFO)};
#undef QG_INFO
    for (std::size_t a = 0; a < kLundAngles.size(); ++a)
      for (std::size_t k = 0; k < kLundKts.size(); ++k)
        all.push_back(
            {"lund_angle" + std::to_string(a) + "_kt" + std::to_string(k), FeatureKind::Safe});
    return all;
  }();
  return table;
}

void compute_features(const Constituents& constituents, const History& history,
                      const std::vector<Splitting>& splittings, double radius, float* out) {
  thread_local Scratch scratch;
  with_floats([&](auto f) {
    const Description<decltype(f)> jet(constituents, history, splittings, radius, scratch);
    std::memcpy(out, &jet.out, sizeof jet.out);
  });
}

}  // namespace qg
