// Writes jets as members of classes, which the process that reads them does not know.
#include <TFile.h>
#include <TTree.h>

#include <vector>

constexpr int kWidth = 127;

struct Particle {
  float pt, eta, phi, mass;
};

struct Packed {
  Double32_t pt, eta, phi, mass;
};

struct Lists {
  std::vector<float> pt, eta, phi, mass;
};

struct Rows {
  float pt[kWidth], eta[kWidth], phi[kWidth], mass[kWidth];
};

struct Pointers {
  int n;
  float* pt;    //[n]
  float* eta;   //[n]
  float* phi;   //[n]
  float* mass;  //[n]
};

#ifdef __CLING__
#pragma link C++ class Particle + ;
#pragma link C++ class Packed + ;
#pragma link C++ class Lists + ;
#pragma link C++ class Rows + ;
#pragma link C++ class Pointers + ;
#pragma link C++ class std::vector < Particle> + ;
#pragma link C++ class std::vector < Packed> + ;
#pragma link C++ class std::vector < Lists> + ;
#pragma link C++ class std::vector < Rows> + ;
#endif

/// The collections `many_*` get an entry's jet 0, 1 and 2 times in turn.
void classes(const char* input, const char* output) {
  std::vector<Particle> particles;
  std::vector<Packed> packed;
  Lists lists;
  Rows rows;
  Pointers pointers{};
  std::vector<Lists> many_lists;
  std::vector<Rows> many_rows;
  TFile file(output, "RECREATE");
  TTree tree("tree", "");
  tree.Branch("particles", &particles);
  tree.Branch("packed", &packed);
  tree.Branch("lists.", &lists);
  tree.Branch("rows.", &rows);
  tree.Branch("pointers.", &pointers);
  tree.Branch("many_lists", &many_lists);
  tree.Branch("many_rows", &many_rows);

  TFile source(input);
  auto& jets = *source.Get<TTree>("tree");
  jets.SetBranchAddress("npart", &pointers.n);
  jets.SetBranchAddress("part_pt", pointers.pt = rows.pt);
  jets.SetBranchAddress("part_eta", pointers.eta = rows.eta);
  jets.SetBranchAddress("part_phi", pointers.phi = rows.phi);
  jets.SetBranchAddress("part_mass", pointers.mass = rows.mass);
  for (Long64_t entry = 0; entry < jets.GetEntries(); ++entry) {
    rows = {}, particles.clear(), packed.clear();
    jets.GetEntry(entry);
    const auto list = [&](const float* first) { return std::vector(first, first + pointers.n); };
    lists = {list(rows.pt), list(rows.eta), list(rows.phi), list(rows.mass)};
    for (int i = 0; i < pointers.n; ++i) {
      particles.push_back({rows.pt[i], rows.eta[i], rows.phi[i], rows.mass[i]});
      packed.push_back({rows.pt[i], rows.eta[i], rows.phi[i], rows.mass[i]});
    }
    many_lists.assign(entry % 3, lists);
    many_rows.assign(entry % 3, rows);
    tree.Fill();
  }
  file.Write();
}
