// Finds the jet in each cone, with or without a detector, and writes it for ensemble/jets.py.
//   detect OUT_PREFIX SEED RADIUS,RADIUS,... [DELPHES_CARD] < cones
//   detect OUT.pileup < /dev/null      makes the minimum-bias events that the cards mix in
// Pile-up is most of a detector's cost, so a dozen cones share one event. Each is boosted along
// the beam and turned to a place of its own, which also gives forward jets.
#include <Pythia8/FJcore.h>
#include <Pythia8/Pythia.h>
#include <TObjArray.h>
#include <TRandom.h>

#include <deque>

#include "ExRootAnalysis/ExRootConfReader.h"
#include "classes/DelphesClasses.h"
#include "classes/DelphesFactory.h"
#include "classes/DelphesPileUpWriter.h"
#include "cone.hpp"
#include "modules/Delphes.h"

using fjcore::PseudoJet;
using Particles = std::vector<PseudoJet>;  // the user index is 1 for a charged one

constexpr double kSpacing = 2 * M_PI / 3, kLargestEta = 4.5, kLargestEnergy = 3500;

struct Placed {
  Cone cone;
  double y, phi;

  PseudoJet momentum(const Particle& p) const {
    PseudoJet moved = fjcore::PtYPhiM(p.pt, y + p.y, std::remainder(phi + p.phi, 2 * M_PI), p.mass);
    moved.set_user_index(p.charge != 0);
    return moved;
  }
};

/// Rows of floats: `jets` has (flavour, pT, eta, y, pT of the hard process, pT of the particles'
/// jet, constituents), and `constituents` has (pT, eta, phi, mass, charged).
class Output {
 public:
  Output(const std::string& prefix, const std::string& radius)
      : radius_(std::stod(radius)),
        jets_(std::fopen((prefix + "_" + radius + ".jets").c_str(), "wb")),
        constituents_(std::fopen((prefix + "_" + radius + ".constituents").c_str(), "wb")) {}

  void add(const Particles& event, const Placed& place, double pile_up_density = 0) {
    const PseudoJet axis = fjcore::PtYPhiM(1, place.y, place.phi);
    const Particles near = (fjcore::SelectorCircle(radius_ + 0.35).set_reference(axis))(event);
    const fjcore::ClusterSequence sequence(near, {fjcore::antikt_algorithm, radius_});
    const Particles found = sorted_by_pt(sequence.inclusive_jets(10));
    if (found.empty() || found[0].delta_R(axis) > 0.75 * radius_) return;
    const PseudoJet& jet = found[0];
    const auto& head = place.cone.head;
    const PseudoJet parton = place.momentum({1, head.parton_y, head.parton_phi, 0, 0, 0});
    const Particles members = jet.constituents();
    write(jets_, {jet.delta_R(parton) < radius_ ? head.flavour : 0.,
                  jet.pt() - pile_up_density * M_PI * radius_ * radius_, jet.eta(), jet.rap(),
                  head.hard_pt, head.jet_pt, double(members.size())});
    for (const PseudoJet& p : members)
      write(constituents_,
            {p.pt(), p.eta(), p.phi_std(), std::max(p.m(), 0.), double(p.user_index())});
  }

 private:
  static void write(std::FILE* file, std::initializer_list<double> values) {
    const std::vector<float> row(values.begin(), values.end());
    std::fwrite(row.data(), sizeof(float), row.size(), file);
  }

  double radius_;
  std::FILE *jets_, *constituents_;
};

/// Particle-flow candidates, less the tracks from other vertices. Tracks get the pion's mass.
Particles candidates(const TObjArray& array) {
  Particles found;
  for (const TObject* object : array) {
    const auto& c = *static_cast<const Candidate*>(object);
    if (c.Momentum.Pt() <= 0 || (c.Charge && c.IsRecoPU)) continue;
    const TVector3 p = c.Momentum.Vect();
    found.emplace_back(p.X(), p.Y(), p.Z(), std::hypot(p.Mag(), c.Charge ? 0.1396 : 0));
    found.back().set_user_index(c.Charge != 0);
  }
  return found;
}

/// Fills a grid of places. Every cone goes to a central one and, if it is soft enough, later to a
/// forward one too.
std::vector<Placed> next_event(std::deque<Cone>& for_forward) {
  std::vector<Placed> placed;
  const double turn = gRandom->Uniform(kSpacing);
  for (double y = gRandom->Uniform(kSpacing) - kLargestEta; y < kLargestEta; y += kSpacing)
    for (int column = 0; column < 3; ++column) {
      Cone cone;
      if (std::abs(y) < 2.5) {
        if (!cone.read(stdin)) return placed;
        if (cone.head.jet_pt < 500) for_forward.push_back(cone);
      } else {
        const auto fits = std::find_if(for_forward.begin(), for_forward.end(), [&](auto& c) {
          return c.head.jet_pt * std::cosh(y) < kLargestEnergy;
        });
        if (fits == for_forward.end()) continue;
        cone = *fits;
        for_forward.erase(fits);
      }
      placed.push_back({cone, y, turn + column * kSpacing});
    }
  return placed;
}

void with_detector(const char* card, std::vector<Output>& chs, std::vector<Output>& puppi) {
  ExRootConfReader settings;
  settings.ReadFile(card);
  auto& delphes = *new Delphes("Delphes");
  delphes.SetConfReader(&settings);
  TObjArray* stable = delphes.ExportArray("stableParticles");
  const auto seed = gRandom->Integer(1 << 30);
  delphes.InitTask();
  gRandom->SetSeed(seed);
  const TObjArray *flow = delphes.ImportArray("EFlowMerger/eflow"),
                  *weighted = delphes.ImportArray("Puppi/particles"),
                  *densities = delphes.ImportArray("Rho/rho");
  std::deque<Cone> for_forward;
  while (!std::feof(stdin)) {
    const std::vector<Placed> placed = next_event(for_forward);
    delphes.Clear();
    for (const Placed& place : placed)
      for (const Particle& p : place.cone.particles) {
        if (std::hypot(p.y, p.phi) > kSpacing / 2) continue;
        const PseudoJet moved = place.momentum(p);
        Candidate* c = delphes.GetFactory()->NewCandidate();
        c->PID = p.pdg_id, c->Charge = p.charge, c->Mass = p.mass, c->Status = 1;
        c->Momentum.SetPxPyPzE(moved.px(), moved.py(), moved.pz(), moved.e());
        stable->Add(c);
      }
    delphes.ProcessTask();
    const Particles plain = candidates(*flow), cleaned = candidates(*weighted);
    const double density = static_cast<Candidate*>(densities->At(1))->Momentum.Pt();
    for (const Placed& place : placed) {
      for (Output& out : chs) out.add(plain, place, density);
      for (Output& out : puppi) out.add(cleaned, place);
    }
  }
}

void make_pile_up(const char* path) {
  Pythia8::Pythia pythia("", false);
  for (const char* setting : {"Beams:eCM = 13600", "Print:quiet = on", "Tune:pp = 21",
                              "SoftQCD:inelastic = on", "ParticleDecays:limitTau0 = on"})
    pythia.readString(setting);
  pythia.init();
  DelphesPileUpWriter writer(path);
  for (int event = 0; event < 4000; ++event) {
    if (!pythia.next()) continue;
    for (const auto& p : pythia.event)
      if (p.isFinal() && p.isVisible() && std::abs(p.eta()) < 5)
        writer.WriteParticle(p.id(), 0, 0, 0, 0, p.px(), p.py(), p.pz(), p.e());
    writer.WriteEntry();
  }
  writer.WriteIndex();
}

int main(int argc, char** argv) {
  const std::string prefix = argv[1];
  if (argc == 2) return make_pile_up(argv[1]), 0;
  gRandom->SetSeed(std::stoi(argv[2]));
  const auto outputs = [&](const std::string& kind) {
    std::vector<Output> made;
    std::istringstream radii(argv[3]);
    for (std::string radius; std::getline(radii, radius, ',');)
      made.emplace_back(prefix + "_" + kind, radius);
    return made;
  };
  if (argc > 4) {
    auto chs = outputs("chs"), puppi = outputs("puppi");
    with_detector(argv[4], chs, puppi);
  } else {
    auto bare = outputs("particles");
    for (Placed place; place.cone.read(stdin);) {
      place.y = gRandom->Uniform(-2, 2), place.phi = 0;
      Particles event;
      for (const Particle& p : place.cone.particles) event.push_back(place.momentum(p));
      for (Output& out : bare) out.add(event, place);
    }
  }
  std::fflush(nullptr);
  std::_Exit(0);  // Delphes crashes in its destructors
}
