// nSD and tags as columns of your own RDataFrame, on any number of threads.
// A new column is a scalar where the entry is one jet, and an RVec with a value a jet otherwise.
#pragma once

#include <ROOT/RDataFrame.hxx>
#include <map>
#include <string>

#include "qg/layout.hpp"
#include "qg/model.hpp"
#include "qg/softdrop.hpp"

namespace qg {

/// Define the column `name` as nSD, for jets of radius `radius`; -1 for an incomplete jet.
ROOT::RDF::RNode define_nsd(ROOT::RDF::RNode frame, const Layout& layout, const SoftDrop& point,
                            double radius, const std::string& name = "qg_nSD");

/// Define the jet columns of a friend: qg_nSD, qg_pQuark, qg_llr, qg_status and the others.
/// `sample` names the sample whose gluon fraction applies, or is "pooled". A model of several
/// samples needs it, unless their selections tell them apart.
ROOT::RDF::RNode define_tags(ROOT::RDF::RNode frame, const Model& model, const Layout& layout,
                             const std::string& sample = "");

/// The same, for files with the columns of those that the model was fitted to.
inline ROOT::RDF::RNode define_tags(ROOT::RDF::RNode frame, const Model& model,
                                    const std::string& sample = "") {
  return define_tags(frame, model, model.layout(), sample);
}

/// The columns that a Layout can name, with types such as "float", "int[]" and "double[][]".
std::map<std::string, std::string> readable_columns(ROOT::RDF::RNode frame);

}  // namespace qg
