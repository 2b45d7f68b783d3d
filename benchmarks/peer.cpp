// What a physicist would write by hand: C/A, then fjcontrib's IteratedSoftDrop.
//
//   peer job FILE THREADS POINTS   a compiled RDataFrame job that writes nothing; prints sum of nSD
//   peer nano FILE THREADS         the same for PFNano
//   peer read FILE THREADS         only reads the columns of PFNano that qg-root count does
//   peer memory FILE               the same on one core, without the reading; prints it and seconds
#include <TROOT.h>

#include <ROOT/RDataFrame.hxx>
#include <chrono>
#include <fastjet/ClusterSequence.hh>
#include <fastjet/contrib/IteratedSoftDrop.hh>
#include <iostream>

namespace {

using fastjet::contrib::IteratedSoftDrop;
using ROOT::RVecF, ROOT::RVecI;

const std::vector<std::string> kColumns{"part_pt", "part_eta", "part_phi", "part_mass"};

const std::vector<std::string> kNanoColumns{
    "PFCands_pt",        "PFCands_eta",           "PFCands_phi", "PFCands_mass",
    "JetPFCands_jetIdx", "JetPFCands_pFCandsIdx", "Jet_pt"};

std::vector<IteratedSoftDrop> make_tools(int points) {
  std::vector<IteratedSoftDrop> tools{{-1, 0.007, 0, 0.4}};
  for (int i = 1; i < points; ++i)
    tools.emplace_back(-0.5 - 0.375 * (i / 20), 0.0005 * std::pow(1.35, i % 20), 0, 0.4);
  return tools;
}

double count(const std::vector<IteratedSoftDrop>& tools, const RVecF& pt, const RVecF& eta,
             const RVecF& phi, const RVecF& mass) {
  std::vector<fastjet::PseudoJet> particles;
  particles.reserve(pt.size());
  for (std::size_t i = 0; i < pt.size(); ++i) {
    const double t = pt[i], m = std::max(0.f, mass[i]), pz = t * std::sinh(double(eta[i]));
    const double px = t * std::cos(double(phi[i])), py = t * std::sin(double(phi[i]));
    particles.emplace_back(px, py, pz, std::sqrt(px * px + py * py + pz * pz + m * m));
  }
  thread_local const fastjet::JetDefinition cambridge(fastjet::cambridge_algorithm,
                                                      fastjet::JetDefinition::max_allowable_R);
  const fastjet::ClusterSequence sequence(particles, cambridge);
  const fastjet::PseudoJet jet = sequence.inclusive_jets()[0];
  double sum = 0;
  for (const IteratedSoftDrop& tool : tools) sum += tool.multiplicity(jet);
  return sum;
}

void job(const char* path, int threads, int points) {
  if (threads > 1) ROOT::EnableImplicitMT(threads);
  ROOT::RDataFrame frame("tree", path);
  const std::vector tools(frame.GetNSlots(), make_tools(points));
  const auto nsd = [&](unsigned slot, const RVecF& pt, const RVecF& eta, const RVecF& phi,
                       const RVecF& mass) { return count(tools[slot], pt, eta, phi, mass); };
  std::cout << long(*frame.DefineSlot("nsd", nsd, kColumns).Sum<double>("nsd")) << "\n";
}

void nano(const char* path, int threads) {
  if (threads > 1) ROOT::EnableImplicitMT(threads);
  ROOT::RDataFrame frame("Events", path);
  const std::vector tools(frame.GetNSlots(), make_tools(1));
  const auto nsd = [&](unsigned slot, const RVecF& pt, const RVecF& eta, const RVecF& phi,
                       const RVecF& mass, const RVecI& owner, const RVecI& index,
                       const RVecF& jets) {
    double sum = 0;
    for (int jet = 0; jet < int(jets.size()); ++jet) {
      const RVecI own = index[owner == jet];
      const auto take = [&](const RVecF& all) { return ROOT::VecOps::Take(all, own); };
      sum += count(tools[slot], take(pt), take(eta), take(phi), take(mass));
    }
    return sum;
  };
  std::cout << long(*frame.DefineSlot("nsd", nsd, kNanoColumns).Sum<double>("nsd")) << "\n";
}

void read_only(const char* path, int threads) {
  if (threads > 1) ROOT::EnableImplicitMT(threads);
  auto columns = kNanoColumns;
  columns.insert(columns.end(), {"Jet_eta", "Jet_mass", "genWeight", "event"});
  const auto touch = [](const RVecF&, const RVecF&, const RVecF&, const RVecF&, const RVecI&,
                        const RVecI&, const RVecF&, const RVecF&, const RVecF&, float,
                        ULong64_t) {};
  ROOT::RDataFrame("Events", path).Foreach(touch, columns);
}

void memory(const char* path) {
  std::vector<std::array<RVecF, 4>> jets;
  const auto keep = [&](const RVecF& pt, const RVecF& eta, const RVecF& phi, const RVecF& mass) {
    jets.push_back({pt, eta, phi, mass});
  };
  ROOT::RDataFrame("tree", path).Foreach(keep, kColumns);
  const auto tools = make_tools(1);
  double sum = 0, best = 1e9;
  for (int repeat = 0; repeat < 3; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    sum = 0;
    for (const auto& [pt, eta, phi, mass] : jets) sum += count(tools, pt, eta, phi, mass);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  std::cout << long(sum) << " " << best << "\n";
}

}  // namespace

int main(int argc, char** argv) {
  fastjet::ClusterSequence::set_fastjet_banner_stream(nullptr);
  if (argc == 5) return job(argv[2], std::stoi(argv[3]), std::stoi(argv[4])), 0;
  if (argc == 4)
    return (argv[1] == std::string("nano") ? nano : read_only)(argv[2], std::stoi(argv[3])), 0;
  if (argc == 3) return memory(argv[2]), 0;
  return 2;
}
