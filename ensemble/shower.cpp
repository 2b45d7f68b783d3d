// Cuts the leading jets out of generated events, evenly in ln pT and flavour, to standard output.
//   shower dijet|zjet JETS_A_CELL SEED [Pythia settings...]
//   shower quark|gluon JETS < DIJETS_OF_THAT_FLAVOUR.hepmc
#include <Pythia8/FJcore.h>
#include <Pythia8/Pythia.h>

#include "cone.hpp"

using fjcore::PseudoJet;

constexpr double kLowestPt = 22, kHighestPt = 2400, kConeRadius = 1.15;
constexpr int kCells = 12;

/// Drops a hard process before its costly shower, once its partons' cells are full.
class Quota : public Pythia8::UserHooks {
 public:
  explicit Quota(int most) : most_(most) {}
  bool canVetoProcessLevel() override { return true; }
  bool doVetoProcessLevel(Pythia8::Event& process) override {
    const double place = std::log(infoPtr->pTHat() / kLowestPt) / std::log(kHighestPt / kLowestPt);
    auto& cell = taken_[std::clamp(int(kCells * place), 0, kCells - 1)];
    std::vector<int> classes;
    for (const auto& p : process)
      if (p.statusAbs() == 23 && p.isParton()) classes.push_back(p.isGluon());
    const bool full =
        std::all_of(classes.begin(), classes.end(), [&](int c) { return cell[c] >= most_; });
    if (full && ++refused_ < kPatience) return true;
    if (full) return done = true, false;
    refused_ = 0;
    for (const int c : classes) ++cell[c];
    return false;
  }
  bool done = false;

 private:
  static constexpr int kPatience = 3000;
  int most_, refused_ = 0, taken_[kCells][2] = {};
};

PseudoJet labelled(const Pythia8::Particle& p, int index) {
  PseudoJet momentum(p.px(), p.py(), p.pz(), p.e());
  momentum.set_user_index(index);
  return momentum;
}

/// Returns the number of cones. Without partons in the record, `flavour` is that of both jets.
int write_cones(const Pythia8::Event& event, double hard_pt, int flavour = 0) {
  std::vector<PseudoJet> visible, partons;
  PseudoJet boson;
  for (int i = 0; i < event.size(); ++i) {
    const auto& p = event[i];
    if (p.isFinal() && p.isVisible() && std::abs(p.eta()) < 5.5) visible.push_back(labelled(p, i));
    if (p.statusAbs() == 23 && p.isParton()) partons.push_back(labelled(p, p.idAbs()));
    if (p.id() == 23) boson = labelled(p, i);
  }
  const fjcore::ClusterSequence sequence(visible, {fjcore::antikt_algorithm, 0.4});
  const auto jets = sorted_by_pt(sequence.inclusive_jets(10));
  const std::size_t leading = boson.E() > 0 ? 1 : 2;
  if (jets.size() < leading) return 0;
  const double opening = std::abs(jets[0].delta_phi_to(leading == 1 ? boson : jets[1]));
  if (opening < 2.5) return 0;
  if (flavour) {  // a third jet would leave it open which two came from the hard process
    hard_pt = (jets[0].pt() + jets[1].pt()) / 2;
    if (opening < 2.7 || (jets.size() > 2 && jets[2].pt() > 0.55 * hard_pt)) return 0;
  }
  int written = 0;
  for (std::size_t j = 0; j < leading; ++j) {
    const PseudoJet& jet = jets[j];
    if (std::abs(jet.rap()) > 4) continue;
    Cone cone{{float(flavour), 0, 0, float(hard_pt), float(jet.pt()), 0}, {}};
    if (!flavour) {
      const auto nearer = [&](auto& a, auto& b) { return jet.delta_R(a) < jet.delta_R(b); };
      const PseudoJet parton = *std::min_element(partons.begin(), partons.end(), nearer);
      cone.head.flavour = parton.user_index();
      cone.head.parton_y = parton.rap() - jet.rap();
      cone.head.parton_phi = jet.delta_phi_to(parton);
    }
    for (const PseudoJet& near : visible) {
      if (jet.delta_R(near) > kConeRadius) continue;
      const auto& p = event[near.user_index()];
      cone.particles.push_back({float(p.pT()), float(near.rap() - jet.rap()),
                                float(jet.delta_phi_to(near)), float(std::max(p.m(), 0.)),
                                float(p.id()), float(p.charge())});
    }
    cone.write(stdout);
    ++written;
  }
  return written;
}

void from_hepmc(Pythia8::Pythia& pythia, int flavour, int wanted) {
  Pythia8::Event event;
  event.init("", &pythia.particleData);
  char line[8192];
  while (wanted > 0 && std::fgets(line, sizeof line, stdin)) {
    int id, status;
    double x, y, z, e, m;
    if (line[0] == 'E') {
      wanted -= write_cones(event, 0, flavour);
      event.clear();
    } else if (std::sscanf(line, "P %*d %d %lf %lf %lf %lf %lf %d", &id, &x, &y, &z, &e, &m,
                           &status) == 7 &&
               status == 1) {
      event.append(id, 1, 0, 0, x, y, z, e, m);
    }
  }
}

int main(int argc, char** argv) {
  std::cout.rdbuf(std::cerr.rdbuf());
  const std::string process = argv[1];
  Pythia8::Pythia pythia("", false);
  if (process == "quark" || process == "gluon")
    return from_hepmc(pythia, process == "gluon" ? 21 : 1, std::stoi(argv[2])), 0;

  std::vector<std::string> settings{"Beams:eCM = 13600",
                                    "Print:quiet = on",
                                    "ParticleDecays:limitTau0 = on",
                                    "Random:setSeed = on",
                                    std::string("Random:seed = ") + argv[3],
                                    "PhaseSpace:pTHatMin = " + std::to_string(kLowestPt),
                                    "PhaseSpace:pTHatMax = " + std::to_string(kHighestPt),
                                    "PhaseSpace:bias2Selection = on"};
  if (process == "dijet")
    settings.insert(settings.end(), {"HardQCD:all = on", "PhaseSpace:bias2SelectionPow = 5"});
  else
    settings.insert(settings.end(),
                    {"WeakBosonAndParton:qg2gmZq = on", "WeakBosonAndParton:qqbar2gmZg = on",
                     "WeakZ0:gmZmode = 2", "23:onMode = off", "23:onIfAny = 12 14 16",
                     "PhaseSpace:bias2SelectionPow = 3.3"});
  settings.insert(settings.end(), argv + 4, argv + argc);
  for (const std::string& setting : settings)
    if (!pythia.readString(setting)) return 1;
  const auto quota = std::make_shared<Quota>(std::stoi(argv[2]));
  pythia.setUserHooksPtr(quota);
  if (!pythia.init()) return 1;
  while (!quota->done)
    if (pythia.next()) write_cones(pythia.event, pythia.info.pTHat());
}
