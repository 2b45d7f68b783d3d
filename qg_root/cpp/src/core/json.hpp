// The JSON form of the settings, shared by model.json and the calls from Python.
#pragma once

#include <nlohmann/json.hpp>

#include "qg/binning.hpp"
#include "qg/layout.hpp"
#include "qg/recipe.hpp"

namespace qg {

NLOHMANN_JSON_SERIALIZE_ENUM(Link, {{Link::Single, "single"},
                                    {Link::Table, "table"},
                                    {Link::Index, "index"},
                                    {Link::Nested, "nested"},
                                    {Link::References, "references"},
                                    {Link::Cluster, "cluster"},
                                    {Link::None, "none"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ParticleColumns, pt, eta, y, phi, mass, px, py, pz,
                                                energy, weight, charge, pdg_id, id, neutral)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JetColumns, pt, eta, y, mass, raw_factor, flavour,
                                                flavour_index, signed_flavour, n_constituents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Layout, link, constituents, jets, jet_index,
                                                constituent_index, references, event, unit,
                                                jet_unit, min_jet_pt, closure, keep_partial_jets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SoftDrop, z_cut, beta, theta_cut)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bin, pt, abs_y)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Selection, pt, abs_eta, abs_y, jets, events,
                                                leading, dijet)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Region, sample, selection, group, weight)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Recipe, radius, points, engine, features, charges,
                                                rounded, min_constituent_pt, charged_only, smearing,
                                                seed, selection, regions, extras, varied_pt,
                                                weight_factor, skip_bad_jets)

using Json = nlohmann::json;
using Numbers = std::vector<double>;

/// A list that is not empty, and of `size` if that is given.
inline Numbers numbers(const Json& json, const char* key, std::size_t size = 0) {
  Numbers values = json.at(key);
  if (values.empty() || (size && values.size() != size))
    throw Error(std::string("the model is damaged: '") + key + "' has the wrong length");
  return values;
}

}  // namespace qg
