// The numbers that describe a jet to the calibrated tagger. docs/features.md defines each.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "qg/declustering.hpp"
#include "qg/history.hpp"

namespace qg {

/// Safe ones are infrared- and collinear-safe. Charged ones are not, and need the charges.
enum class FeatureKind { Safe, Unsafe, Charged };

// Each feature's member, name and kind. A model refers to it by name, which keeps its meaning.
#define QG_FEATURES(X)                                                \
  X(sqrt_constituents, "sqrt_constituents", Unsafe)                   \
  X(sqrt_constituents_1gev, "sqrt_constituents_1gev", Unsafe)         \
  X(ln_sum_z2, "ln_sum_z2", Unsafe)                                   \
  X(ln_sum_sqrt_z, "ln_sum_sqrt_z", Unsafe)                           \
  X(ln_sum_fourth_root_z, "ln_sum_fourth_root_z", Unsafe)             \
  X(ln_les_houches, "ln_les_houches", Safe)                           \
  X(ln_width, "ln_width", Safe)                                       \
  X(sqrt_constituents_inner, "sqrt_constituents_inner", Unsafe)       \
  X(sqrt_constituents_core, "sqrt_constituents_core", Unsafe)         \
  X(sqrt_constituents_edge, "sqrt_constituents_edge", Unsafe)         \
  X(sqrt_charged, "sqrt_charged", Charged)                            \
  X(sqrt_charged_1gev, "sqrt_charged_1gev", Charged)                  \
  X(sqrt_charged_core, "sqrt_charged_core", Charged)                  \
  X(charged_z, "charged_z", Charged)                                  \
  X(charged_sqrt_z, "charged_sqrt_z", Charged)                        \
  X(sqrt_charged_z2, "sqrt_charged_z2", Charged)                      \
  X(sqrt_charged_width, "sqrt_charged_width", Charged)                \
  X(sqrt_tree_kt0_125, "sqrt_tree_kt0.125", Safe)                     \
  X(sqrt_tree_kt1, "sqrt_tree_kt1", Safe)                             \
  X(sqrt_tree_kt2, "sqrt_tree_kt2", Safe)                             \
  X(sqrt_tree_kt4, "sqrt_tree_kt4", Safe)                             \
  X(tree_sqrt_x_kt0_125, "tree_sqrt_x_kt0.125", Safe)                 \
  X(tree_sqrt_x_kt0_25, "tree_sqrt_x_kt0.25", Safe)                   \
  X(tree_sqrt_x_kt0_5, "tree_sqrt_x_kt0.5", Safe)                     \
  X(tree_sqrt_x_kt1, "tree_sqrt_x_kt1", Safe)                         \
  X(tree_x_kt0_25, "tree_x_kt0.25", Safe)                             \
  X(tree_x_kt1, "tree_x_kt1", Safe)                                   \
  X(tree_wide, "tree_wide", Safe)                                     \
  X(ln_tree_sum_kt, "ln_tree_sum_kt", Safe)                           \
  X(ln_tree_sum_sqrt_kt, "ln_tree_sum_sqrt_kt", Safe)                 \
  X(tree_sqrt_x_inner, "tree_sqrt_x_inner", Safe)                     \
  X(tree_sqrt_x_core, "tree_sqrt_x_core", Safe)                       \
  X(tree_sqrt_x_charged, "tree_sqrt_x_charged", Charged)              \
  X(primary_sqrt_size, "primary_sqrt_size", Unsafe)                   \
  X(primary_x_sqrt_size, "primary_x_sqrt_size", Unsafe)               \
  X(primary_narrow_x_sqrt_size, "primary_narrow_x_sqrt_size", Unsafe) \
  X(primary_wide_sqrt_core, "primary_wide_sqrt_core", Unsafe)         \
  X(primary_narrow_sqrt_core, "primary_narrow_sqrt_core", Unsafe)     \
  X(primary_hard_size_share, "primary_hard_size_share", Unsafe)       \
  X(primary_hard_per_core, "primary_hard_per_core", Unsafe)           \
  X(primary_hard_z, "primary_hard_z", Safe)                           \
  X(primary_x, "primary_x", Safe)                                     \
  X(primary_narrow_x, "primary_narrow_x", Safe)                       \
  X(primary_sqrt_subjets, "primary_sqrt_subjets", Safe)               \
  X(primary_sqrt_subjets_inner, "primary_sqrt_subjets_inner", Safe)   \
  X(primary_sqrt_size_core, "primary_sqrt_size_core", Unsafe)         \
  X(primary_sqrt_charged, "primary_sqrt_charged", Charged)            \
  X(primary_x_sqrt_charged, "primary_x_sqrt_charged", Charged)        \
  X(primary_wide_sqrt_charged_core, "primary_wide_sqrt_charged_core", Charged)

/// The centres of the primary Lund plane's cells: R0 / angle, and kT in GeV.
inline constexpr std::array<double, 4> kLundAngles{1, 4, 16, 64}, kLundKts{0.125, 0.5, 2, 8};

/// One finite value for each feature. In a table it is a row of floats, in this order.
struct Features {
#define QG_MEMBER(member, name, kind) float member;
  QG_FEATURES(QG_MEMBER)
#undef QG_MEMBER
  float lund[kLundAngles.size()][kLundKts.size()];

  bool knows_charge() const { return sqrt_charged >= 0; }
};

inline constexpr std::size_t kFeatures = sizeof(Features) / sizeof(float);

struct FeatureInfo {
  std::string name;
  FeatureKind kind;
};

/// In the order of a row.
const std::vector<FeatureInfo>& feature_table();

/// Write a row to `out`, given the jet's history and its primary splittings. `radius` is R0.
void compute_features(const Constituents& constituents, const History& history,
                      const std::vector<Splitting>& splittings, double radius, float* out);

}  // namespace qg
