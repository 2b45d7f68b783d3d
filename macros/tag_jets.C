// Load a model, and tag the jets of a file with the columns of those that it was fitted to.
//
//   root -l -b -q 'tag_jets.C("out/pythia/model.json", "qg_root/data/herwig.root")'
//
// A model of several samples needs the name of the one whose gluon fraction applies.
R__LOAD_LIBRARY(libqg_root)

#include <TROOT.h>

#include <iostream>
#include <qg/qg.hpp>

void tag_jets(const char* model_json, const char* input, const char* tree = "tree",
              const char* sample = "") {
  ROOT::EnableImplicitMT();
  const auto model = qg::Model::load(model_json);

  // The braces make an array of a scalar, so this serves one jet an entry as well as many.
  auto tagged = qg::define_tags(ROOT::RDataFrame(tree, input), model, sample)
                    .Define("p_quark", "ROOT::RVecF{qg_pQuark}[ROOT::RVecI{qg_status} == 0]");
  auto p_quark = tagged.Stats<ROOT::RVecF>("p_quark");
  std::cout << "tagged " << p_quark->GetN() << ", mean P(quark) " << p_quark->GetMean() << "\n";
}
