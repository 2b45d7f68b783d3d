// The names that a Tag's fields have in friends and in data frames.
#pragma once

#include "qg/model.hpp"

namespace qg {

/// Call `visit(name, pointer to member)` for each jet branch; without `fitted`, for those of a
/// count.
template <class Visit>
void for_each_branch(bool fitted, Visit visit) {
  visit("qg_nSD", &Tag::nsd);
  visit("qg_status", &Tag::status);
  if (!fitted) return;
  visit("qg_pQuark", &Tag::p_quark);
  visit("qg_pQuarkUp", &Tag::p_quark_up);
  visit("qg_pQuarkDown", &Tag::p_quark_down);
  visit("qg_llr", &Tag::llr);
  visit("qg_score", &Tag::score);
  visit("qg_pQuarkPoisson", &Tag::p_quark_poisson);
  visit("qg_pQuarkPoissonSpread", &Tag::p_quark_poisson_spread);
  visit("qg_workingPoint", &Tag::working_point);
  visit("qg_bin", &Tag::bin);
  visit("qg_heldOut", &Tag::held_out);
}

}  // namespace qg
