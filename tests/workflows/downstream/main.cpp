// Prints one jet's nSD, and how many jets of a file a model calls quarks.
#include <iostream>
#include <qg/qg.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::vector<double> pt{400, 100}, eta{0, 0.2}, phi{0, 0}, mass{0, 0};
  std::cout << qg::nsd(qg::make_jet(pt, eta, phi, mass), qg::SoftDrop{}, /*radius=*/0.4) << "\n";

  auto jets = qg::define_tags(ROOT::RDataFrame("tree", argv[2]), qg::Model::load(argv[1]));
  std::cout << *jets.Filter([](float p) { return p > 0.5; }, {"qg_pQuark"}).Count() << "\n";
}
