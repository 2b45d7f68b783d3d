// Every threshold here is a smooth step, so a feature is continuous in the momenta and two
// clustering engines that agree up to rounding give the same features up to rounding.
//
// For a merge, kT = pT(softer) * angle in GeV, and x is the two branches' share of the jet's
// scalar pT. docs/tagger.md defines each feature.
#include "qg/features.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace qg {
namespace {

constexpr int kLundAngles = 4;                      // centres at R0 / angle = 1, 4, 16, 64
constexpr int kLundKts = 4;                         // centres at kT = 1/8, 1/2, 2, 8 GeV
constexpr double kLnLundStep = 1.3862943611198906;  // ln 4
constexpr double kLowestLundKt = 0.125;

// Keeps logarithms finite for a jet of one particle.
constexpr float kShapeFloor = 1e-3f;
constexpr double kTinyPt = 1e-30;

/// Rises from 0 to 1 as a value passes `threshold`; takes the value's square.
inline float step(float value2, float threshold) {
  return value2 / (value2 + threshold * threshold);
}

/// The absolute value lets the compiler drop the errno path, and with it a branch.
inline float root(float value) { return std::sqrt(std::abs(value)); }

struct Jet {
  const std::vector<Node>& nodes;
  int constituents;
  double per_pt;       // 1 / scalar sum of pT
  double per_radius2;  // 1 / R0^2
};

/// What lies below a node of the history.
struct Branch {
  float size;     // constituents
  float subjets;  // resolved at kT = 1/8 GeV: the size's infrared- and collinear-safe twin
};

float* write_constituent_features(const Jet& jet, float* out) {
  float above_1gev = 0, z2 = 0, root_z = 0, fourth_root_z = 0, les_houches = 0, width = 0;
  for (int i = 0; i < jet.constituents; ++i) {
    const Node& particle = jet.nodes[i];
    const float z = particle.pt * jet.per_pt;
    const float angle = root(distance2(particle, jet.nodes.back()) * jet.per_radius2);
    above_1gev += step(particle.pt * particle.pt, 1);
    z2 += z * z;
    root_z += root(z);
    fourth_root_z += root(root(z));
    les_houches += z * root(angle);
    width += z * angle;
  }
  *out++ = root(jet.constituents);
  *out++ = root(above_1gev);
  *out++ = std::log(z2 + kShapeFloor);
  *out++ = std::log(root_z + kShapeFloor);
  *out++ = std::log(fourth_root_z + kShapeFloor);
  *out++ = std::log(les_houches + kShapeFloor);
  *out++ = std::log(width + kShapeFloor);
  return out;
}

/// Sums over every merge. Also fills `branches`, one a node.
float* write_tree_features(const Jet& jet, Branch* branches, float* out) {
  using Four = std::array<float, 4>;  // one SIMD register
  constexpr Four kCountCuts{0.125f, 1, 2, 4};
  constexpr Four kWeightedCuts{0.125f, 0.25f, 0.5f, 1};
  Four count{}, by_root_x{}, by_x{};
  float wide = 0, kt_sum = 0, root_kt_sum = 0;
  std::fill_n(branches, jet.constituents, Branch{1, 1});
  for (std::size_t i = jet.constituents; i < jet.nodes.size(); ++i) {
    const Node& merge = jet.nodes[i];
    const double soft = jet.nodes[merge.softer].pt;
    const float kt2 = soft * soft * merge.delta_r2;
    const float x = (soft + jet.nodes[merge.harder].pt) * jet.per_pt;
    const float root_x = root(x);
    for (int k = 0; k < 4; ++k) {
      const float passes = step(kt2, kWeightedCuts[k]);
      count[k] += step(kt2, kCountCuts[k]);
      by_root_x[k] += passes * root_x;
      by_x[k] += passes * x;
    }
    const Branch &harder = branches[merge.harder], &softer = branches[merge.softer];
    // An unresolved merge adds nothing, whatever the softer branch holds.
    branches[i] = {harder.size + softer.size, harder.subjets + step(kt2, 0.125f) * softer.subjets};
    const float angle2 = merge.delta_r2 * jet.per_radius2;
    const float z = soft * jet.per_pt;
    const float scaled_kt = z * root(angle2);
    wide += step(kt2, 0.0625f) * step(angle2, 0.25f);
    kt_sum += scaled_kt;
    root_kt_sum += root(scaled_kt);
  }
  for (const float sum : count) *out++ = root(sum);
  out = std::copy(by_root_x.begin(), by_root_x.end(), out);
  *out++ = by_x[1];
  *out++ = by_x[3];
  *out++ = wide;
  *out++ = std::log(kt_sum + kShapeFloor);
  *out++ = std::log(root_kt_sum + kShapeFloor);
  return out;
}

/// Sums over the primary emissions, most of them weighted by the particles in a branch.
float* write_primary_features(const Jet& jet, const std::vector<Splitting>& splittings,
                              const Branch* branches, float* out) {
  float root_size = 0, x_root_size = 0, narrow_x_root_size = 0, by_x = 0, narrow_by_x = 0;
  float hard_z = 0, hard_share = 0, hard_per_core = 0, wide_root_core = 0, narrow_root_core = 0;
  float root_subjets = 0;
  const Node* parent = &jet.nodes.back();
  for (const Splitting& splitting : splittings) {
    const Node& core = jet.nodes[parent->harder];
    const double soft = jet.nodes[splitting.emission].pt;
    const float kt2 = soft * soft * splitting.delta_r2;
    const float x = (soft + core.pt) * jet.per_pt;
    const auto [size, subjets] = branches[splitting.emission];
    const float core_size = branches[parent->harder].size;
    const float angle2 = splitting.delta_r2 * jet.per_radius2;
    const float wide = step(angle2, 0.375f), narrow = 1 - step(angle2, 0.1f);
    const float resolved = step(kt2, 0.25f), perturbative = step(kt2, 1), hard = step(kt2, 16);

    root_size += resolved * root(size);
    x_root_size += step(kt2, 0.5f) * x * root(size);
    narrow_x_root_size += narrow * perturbative * x * root(size);
    wide_root_core += wide * resolved * root(core_size);
    narrow_root_core += narrow * perturbative * root(core_size);
    hard_share += wide * step(kt2, 4) * size / (size + core_size);
    hard_per_core += wide * hard / core_size;
    hard_z += wide * hard * static_cast<float>(soft * jet.per_pt);
    by_x += perturbative * x;
    narrow_by_x += narrow * perturbative * x;
    root_subjets += resolved * root(subjets);
    parent = &core;
  }
  for (const float sum :
       {root_size, x_root_size, narrow_x_root_size, wide_root_core, narrow_root_core, hard_share,
        hard_per_core, hard_z, by_x, narrow_by_x, root_subjets})
    *out++ = sum;
  return out;
}

/// Each primary emission is shared between the four nearest cell centres, linearly in ln angle
/// and ln kT. The outer cells take all that lies beyond them, except that the count fades to
/// nothing one step below the lowest kT, which keeps it infrared and collinear safe.
float* write_lund_plane(const Jet& jet, const std::vector<Splitting>& splittings, double radius,
                        float* out) {
  float cells[kLundAngles][kLundKts] = {};
  const float ln_radius = std::log(static_cast<float>(radius));
  constexpr float kPerStep = 1 / kLnLundStep;
  for (const Splitting& splitting : splittings) {
    const float soft = jet.nodes[splitting.emission].pt / kLowestLundKt;
    const float ln_angle = splitting.ln_delta_r;
    const float column = std::clamp((ln_radius - ln_angle) * kPerStep, 0.f, kLundAngles - 1.f);
    const float row = std::clamp((std::log(soft) + ln_angle) * kPerStep, -1.f, kLundKts - 1.f);
    float in_column[kLundAngles], in_row[kLundKts];
    for (int a = 0; a < kLundAngles; ++a) in_column[a] = 1 - std::abs(column - a);
    for (int k = 0; k < kLundKts; ++k) in_row[k] = 1 - std::abs(row - k);
    // (v + |v|) / 2 is max(v, 0) without a branch.
    for (float& share : in_column) share = 0.5f * (share + std::abs(share));
    for (float& share : in_row) share = 0.5f * (share + std::abs(share));
    for (int a = 0; a < kLundAngles; ++a)
      for (int k = 0; k < kLundKts; ++k) cells[a][k] += in_column[a] * in_row[k];
  }
  for (const auto& column : cells) out = std::copy_n(column, kLundKts, out);
  return out;
}

}  // namespace

const std::vector<std::string>& feature_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{
        // write_constituent_features
        "sqrt_constituents", "sqrt_constituents_1gev", "ln_sum_z2", "ln_sum_sqrt_z",
        "ln_sum_fourth_root_z", "ln_les_houches", "ln_width",
        // write_tree_features
        "sqrt_tree_kt0.125", "sqrt_tree_kt1", "sqrt_tree_kt2", "sqrt_tree_kt4",
        "tree_sqrt_x_kt0.125", "tree_sqrt_x_kt0.25", "tree_sqrt_x_kt0.5", "tree_sqrt_x_kt1",
        "tree_x_kt0.25", "tree_x_kt1", "tree_wide", "ln_tree_sum_kt", "ln_tree_sum_sqrt_kt",
        // write_primary_features
        "primary_sqrt_size", "primary_x_sqrt_size", "primary_narrow_x_sqrt_size",
        "primary_wide_sqrt_core", "primary_narrow_sqrt_core", "primary_hard_size_share",
        "primary_hard_per_core", "primary_hard_z", "primary_x", "primary_narrow_x",
        "primary_sqrt_subjets"};
    for (int a = 0; a < kLundAngles; ++a)
      for (int k = 0; k < kLundKts; ++k)
        all.push_back("lund_angle" + std::to_string(a) + "_kt" + std::to_string(k));
    return all;
  }();
  return names;
}

void compute_features(const History& history, const std::vector<Splitting>& splittings,
                      double radius, float* out) {
  thread_local std::vector<Branch> branches;
  if (branches.size() < history.nodes.size()) branches.resize(history.nodes.size());

  // The scalar sum, because the vector sum can vanish.
  double pt = kTinyPt;
  for (int i = 0; i < history.constituents(); ++i) pt += history.nodes[i].pt;
  const Jet jet{history.nodes, history.constituents(), 1 / pt, 1 / (radius * radius)};

  out = write_constituent_features(jet, out);
  out = write_tree_features(jet, branches.data(), out);
  out = write_primary_features(jet, splittings, branches.data(), out);
  write_lund_plane(jet, splittings, radius, out);
}

}  // namespace qg
