// Every threshold here is a smooth step, so a feature is continuous in the momenta and two
// clustering engines that agree up to rounding give the same features up to rounding.
//
// For a merge, kT = pT(softer) * angle in GeV, and x is the two branches' share of the jet's
// scalar pT.
#include "qg/features.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace qg {
namespace {

// Divisions and square roots are most of the cost, so they are done four at a time.
using Four = float __attribute__((vector_size(16)));

constexpr float kLnLundStep = 1.3862944f;  // ln 4
static_assert(kLundAngles[1] == 4 * kLundAngles[0] && kLundKts[1] == 4 * kLundKts[0]);

// Angles that do not scale with R0: a wider jet gains mostly radiation that is not its own.
constexpr float kInner = 0.4f, kCore = 0.15f;

// Keep logarithms and ratios finite for a jet of one particle, or of next to no momentum.
constexpr float kShapeFloor = 1e-3f;
constexpr double kTinyPt = 1e-30;

/// Rises from 0 to 1 as a value passes `threshold`; takes the value's square.
template <class Value>
Value step(Value value2, float threshold) {
  return value2 / (value2 + threshold * threshold);
}

/// Falls from 1 to 0 as an angle passes `reach`, beyond which uniform radiation outweighs the
/// jet's.
template <class Value>
Value within(Value angle2, float reach) {
  return 1 - step(angle2, reach);
}

float root(float value) { return std::sqrt(value); }
Four root(Four v) { return Four{root(v[0]), root(v[1]), root(v[2]), root(v[3])}; }
Four larger(Four a, Four b) { return a > b ? a : b; }
Four smaller(Four a, Four b) { return a < b ? a : b; }
float sum(Four v) { return (v[0] + v[1]) + (v[2] + v[3]); }
float root_sum(Four v) { return root(sum(v)); }
float ln_sum(Four v) { return std::log(sum(v) + kShapeFloor); }

double distance_in_phi(const Node& a, const Node& b) {
  constexpr double kTwoPi = 6.283185307179586;
  const double apart = std::abs(a.phi - b.phi);
  return std::min(apart, kTwoPi - apart);
}

struct Jet {
  const std::vector<Node>& nodes;
  const std::vector<float>& charged;
  int constituents;
  double per_pt;       // 1 / scalar sum of pT
  double per_radius2;  // 1 / R0^2
};

/// What lies below a node of the history.
struct Branch {
  float size;     // constituents
  float charged;  // of them
  float subjets;  // resolved at kT = 1/8 GeV: the size's infrared- and collinear-safe twin
};

/// Room for `count` items, four to a group. The spare lanes are 0, which adds nothing to any sum.
template <class Group>
Group* groups_for(std::vector<Group>& storage, int count) {
  const std::size_t groups = count / 4 + 1;
  if (storage.size() < groups) storage.resize(groups);
  storage[groups - 1] = Group{};
  return storage.data();
}

void write_constituent_features(const Jet& jet, Features& out) {
  struct Particles {
    Four pt, y, phi, charged;  // the direction is relative to the jet's axis
  };
  thread_local std::vector<Particles> storage;
  Particles* groups = groups_for(storage, jet.constituents);
  const Node& axis = jet.nodes.back();
  for (int i = 0; i < jet.constituents; ++i) {
    groups[i / 4].pt[i % 4] = jet.nodes[i].pt;
    groups[i / 4].y[i % 4] = jet.nodes[i].y - axis.y;
    groups[i / 4].phi[i % 4] = distance_in_phi(jet.nodes[i], axis);
    groups[i / 4].charged[i % 4] = jet.charged[i];
  }

  Four above_1gev{}, z2{}, root_z{}, fourth_root_z{}, les_houches{}, width{};
  Four inner{}, core{}, edge{};
  Four tracks{}, hard_tracks{}, core_tracks{}, track_z{}, track_root_z{}, track_z2{}, track_width{};
  for (int g = 0; 4 * g < jet.constituents; ++g) {
    const auto& [pt, y, phi, charged] = groups[g];
    const Four z = pt * static_cast<float>(jet.per_pt);
    const Four delta_r2 = y * y + phi * phi,
               angle2 = delta_r2 * static_cast<float>(jet.per_radius2);
    const Four angle = root(angle2), hard = step(pt * pt, 1), half_power = root(z);
    const Four present = pt > 0 ? Four{} + 1 : Four{}, in_core = within(delta_r2, kCore);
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
  out.sqrt_constituents = root(jet.constituents);
  out.sqrt_constituents_1gev = root_sum(above_1gev);
  out.sqrt_constituents_inner = root_sum(inner);
  out.sqrt_constituents_core = root_sum(core);
  out.sqrt_constituents_edge = root_sum(edge);
  out.ln_sum_z2 = ln_sum(z2);
  out.ln_sum_sqrt_z = ln_sum(root_z);
  out.ln_sum_fourth_root_z = ln_sum(fourth_root_z);
  out.ln_les_houches = ln_sum(les_houches);
  out.ln_width = ln_sum(width);
  out.sqrt_charged = root_sum(tracks);
  out.sqrt_charged_1gev = root_sum(hard_tracks);
  out.sqrt_charged_core = root_sum(core_tracks);
  out.charged_z = sum(track_z);
  out.charged_sqrt_z = sum(track_root_z);
  out.sqrt_charged_z2 = root_sum(track_z2);
  out.sqrt_charged_width = root_sum(track_width);
}

/// Sums over every merge. Also fills `branches`, one a node.
void write_tree_features(const Jet& jet, Branch* branches, Features& out) {
  struct Merges {
    Four kt2, pt, delta_r2, charged_share;
  };
  thread_local std::vector<Merges> storage;
  const int merges = jet.constituents - 1;
  Merges* groups = groups_for(storage, merges);
  for (int i = 0; i < jet.constituents; ++i) branches[i] = {1, jet.charged[i], 1};
  for (int i = 0; i < merges; ++i) {
    const Node& merge = jet.nodes[jet.constituents + i];
    const double soft = jet.nodes[merge.softer].pt;
    const float kt2 = soft * soft * merge.delta_r2;
    groups[i / 4].kt2[i % 4] = kt2;
    groups[i / 4].pt[i % 4] = soft + jet.nodes[merge.harder].pt;
    groups[i / 4].delta_r2[i % 4] = merge.delta_r2;
    const Branch harder = branches[merge.harder], softer = branches[merge.softer];
    groups[i / 4].charged_share[i % 4] = softer.charged / softer.size;
    // An unresolved merge adds no subjet, whatever the softer branch holds.
    branches[jet.constituents + i] = {harder.size + softer.size, harder.charged + softer.charged,
                                      harder.subjets + step(kt2, 0.125f) * softer.subjets};
  }

  Four count[4] = {}, by_root_x[4] = {}, by_x[2] = {}, wide{}, kt_sum{}, root_kt_sum{};
  Four inner{}, core{}, tracks{};
  const float per_pt = jet.per_pt, per_radius2 = jet.per_radius2, per_radius = root(per_radius2);
  for (int g = 0; 4 * g < merges; ++g) {
    const auto& [kt2, pt, delta_r2, charged_share] = groups[g];
    const Four x = pt * per_pt, root_x = root(x), scaled_kt = root(kt2) * per_pt * per_radius;
    const Four resolved = step(kt2, 0.5f) * root_x;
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
    wide += step(kt2, 0.0625f) * step(delta_r2 * per_radius2, 0.25f);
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
  out.ln_tree_sum_kt = ln_sum(kt_sum);
  out.ln_tree_sum_sqrt_kt = ln_sum(root_kt_sum);
  out.tree_sqrt_x_inner = sum(inner);
  out.tree_sqrt_x_core = sum(core);
  out.tree_sqrt_x_charged = sum(tracks);
}

/// Sums over the primary emissions, most of them weighted by the particles in a branch.
void write_primary_features(const Jet& jet, const std::vector<Splitting>& splittings,
                            const Branch* branches, Features& out) {
  const Node* parent = &jet.nodes.back();
  for (const Splitting& splitting : splittings) {
    const Node& core = jet.nodes[parent->harder];
    const double soft = jet.nodes[splitting.emission].pt;
    const float kt2 = soft * soft * splitting.delta_r2;
    const float x = (soft + core.pt) * jet.per_pt;
    const auto [size, charged, subjets] = branches[splitting.emission];
    const float core_size = branches[parent->harder].size;
    const float angle2 = splitting.delta_r2 * jet.per_radius2;
    const float wide = step(angle2, 0.375f), narrow = 1 - step(angle2, 0.1f);
    const float resolved = step(kt2, 0.25f), perturbative = step(kt2, 1), hard = step(kt2, 16);

    out.primary_sqrt_size += resolved * root(size);
    out.primary_x_sqrt_size += step(kt2, 0.5f) * x * root(size);
    out.primary_narrow_x_sqrt_size += narrow * perturbative * x * root(size);
    out.primary_wide_sqrt_core += wide * resolved * root(core_size);
    out.primary_narrow_sqrt_core += narrow * perturbative * root(core_size);
    out.primary_hard_size_share += wide * step(kt2, 4) * size / (size + core_size);
    out.primary_hard_per_core += wide * hard / core_size;
    out.primary_hard_z += wide * hard * static_cast<float>(soft * jet.per_pt);
    out.primary_x += perturbative * x;
    out.primary_narrow_x += narrow * perturbative * x;
    out.primary_sqrt_subjets += resolved * root(subjets);
    out.primary_sqrt_subjets_inner +=
        resolved * root(subjets) * within<float>(splitting.delta_r2, kInner);
    out.primary_sqrt_size_core += resolved * root(size) * within<float>(splitting.delta_r2, kCore);
    out.primary_sqrt_charged += resolved * root(charged);
    out.primary_x_sqrt_charged += step(kt2, 0.5f) * x * root(charged);
    out.primary_wide_sqrt_charged_core += wide * resolved * root(branches[parent->harder].charged);
    parent = &core;
  }
}

/// Each primary emission is shared between the four nearest cell centres, linearly in ln angle
/// and ln kT. The outer cells take all that lies beyond them, except that the count fades to
/// nothing one step below the lowest kT, which keeps it infrared and collinear safe.
void write_lund_plane(const Jet& jet, const std::vector<Splitting>& splittings, double radius,
                      Features& out) {
  // Tents of height 1 around 0, 1, 2 and 3, the last of which stays at 1.
  const auto shares = [](Four position) {
    const Four offset = smaller(position - Four{0, 1, 2, 3}, Four{3, 2, 1, 0});
    return larger(1 - larger(offset, -offset), Four{});
  };
  Four cells[kLundAngles.size()] = {};
  const float ln_radius = std::log(static_cast<float>(radius));
  for (const Splitting& splitting : splittings) {
    const float soft = jet.nodes[splitting.emission].pt / kLundKts[0];
    const float ln_angle = splitting.ln_delta_r;
    const Four by_angle = shares(larger(Four{} + (ln_radius - ln_angle) / kLnLundStep, Four{}));
    const Four by_kt = shares(Four{} + (std::log(soft) + ln_angle) / kLnLundStep);
    for (std::size_t a = 0; a < kLundAngles.size(); ++a) cells[a] += by_angle[a] * by_kt;
  }
  std::memcpy(out.lund, cells, sizeof out.lund);
}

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
  thread_local std::vector<Branch> branches;
  if (branches.size() < history.nodes.size()) branches.resize(history.nodes.size());

  // The scalar sum, because the vector sum can vanish.
  double pt = kTinyPt;
  for (int i = 0; i < history.constituents(); ++i) pt += history.nodes[i].pt;
  const Jet jet{history.nodes, constituents.charged(), history.constituents(), 1 / pt,
                1 / (radius * radius)};

  Features features{};
  write_constituent_features(jet, features);
  write_tree_features(jet, branches.data(), features);
  write_primary_features(jet, splittings, branches.data(), features);
  write_lund_plane(jet, splittings, radius, features);
  if (!constituents.knows_charge()) features.sqrt_charged = -1;
  std::memcpy(out, &features, sizeof features);
}

}  // namespace qg
