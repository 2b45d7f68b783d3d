// nSD in your own RDataFrame, on all cores.
//
//   root -l -b -q 'count_nsd.C("qg_root/data/pythia.root")'
R__LOAD_LIBRARY(libqg_root)

#include <TFile.h>
#include <TROOT.h>

#include <iostream>
#include <qg/qg.hpp>

void count_nsd(const char* input, const char* output = "nsd.root") {
  ROOT::EnableImplicitMT();
  ROOT::RDataFrame jets("tree", input);

  // One jet an entry. For PFNano, add link = qg::Link::Table, jets.pt and the two index columns.
  qg::Layout layout;
  layout.constituents = {{"part_pt", "part_eta", /*y=*/"", "part_phi", "part_mass"}};
  const qg::SoftDrop point{/*z_cut=*/0.007, /*beta=*/-1, /*theta_cut=*/0};

  auto nsd = qg::define_nsd(jets, layout, point, /*radius=*/0.4)
                 .Histo1D<int>({"nSD", ";n_{SD};Jets", 40, -0.5, 39.5}, "qg_nSD");
  std::cout << "jets " << nsd->GetEntries() << ", mean nSD " << nsd->GetMean() << "\n";
  TFile(output, "CREATE").WriteTObject(nsd.GetPtr());
}
