"""Writes a file as Delphes does: python delphes.py PATH CARD VERSION, with the first 60 jets.

Each VERSION lays out its classes differently under one class version, as releases of Delphes do,
so each file needs a process of its own.
"""

import sys

import ROOT
from support import files

CODE = """
struct Track : TObject { EXTRA Int_t Charge; Float_t PT, Eta, Phi; ClassDefInlineOverride(Track, 3) };
struct Tower : TObject { Float_t ET, Eta, Phi; EXTRA TRefArray Particles; ClassDefInlineOverride(Tower, 2) };
struct Flow : TObject { Int_t Charge; Float_t PT, Eta, Phi, Mass; ClassDefInlineOverride(Flow, 1) };
struct Vertex : TObject { Float_t Z; TRefArray Constituents; ClassDefInlineOverride(Vertex, 3) };
struct Jet : TObject {
  Float_t PT, Eta, Phi; EXTRA Float_t Mass, Tau[5]; TRefArray Constituents;
  ClassDefInlineOverride(Jet, 4)
};
template <class T> T* add(TClonesArray& list) { return (T*)list.ConstructedAt(list.GetEntriesFast()); }
"""
# A card's branches. "partial" leaves out the neutral particles that its jets refer to.
CARDS = {
    "eflow": {"EFlowTrack": "Track", "EFlowPhoton": "Tower", "Track": "Track", "Jet": "Jet"},
    "partial": {"EFlowTrack": "Track", "Jet": "Jet"},
    "puppi": {"ParticleFlowCandidate": "Flow", "Vertex": "Vertex"}
    | dict.fromkeys(("GenJetAK8", "JetPUPPIAK15", "JetPUPPIAK8"), "Jet"),
}


def write(path, card, version):
    ROOT.gInterpreter.Declare(CODE.replace("EXTRA", "Double_t T; Int_t Code;" * int(version)))
    kinds = {"EFlowPhoton": "Tower"} | CARDS[card]
    lists = {name: ROOT.TClonesArray(kind) for name, kind in kinds.items()}

    def add(name, **members):
        made = ROOT.add[kinds[name]](lists[name])
        for member, value in members.items():
            setattr(made, member, value)
        return made

    def particle(p):
        direction = {"Eta": p["eta"], "Phi": p["phi"]}
        if card == "puppi":
            return add("ParticleFlowCandidate", PT=p["pt"], Mass=p["mass"], **direction)
        if p["charge"]:
            return add("EFlowTrack", PT=p["pt"], Charge=p["charge"], **direction)
        return add("EFlowPhoton", ET=p["pt"], **direction)

    with ROOT.TFile(path, "RECREATE") as file:
        tree = ROOT.TTree("Delphes", "")
        for name in CARDS[card]:
            tree.Branch(name, lists[name], 64000)
        for event in files.events(files.jets(60)).tolist():
            for objects in lists.values():
                objects.Delete()
            for jet in event:
                particles = [particle(p) for p in jet["part"]]
                for name in (name for name, kind in kinds.items() if kind == "Jet"):
                    made = add(name, PT=1.05 * jet["jet_pt"], Eta=jet["jet_eta"], Mass=1)
                    for constituent in particles:
                        made.Constituents.Add(constituent)
            tree.Fill()
        file.Write()


if __name__ == "__main__":
    write(*sys.argv[1:])
