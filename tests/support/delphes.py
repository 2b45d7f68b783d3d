"""Writes a file as Delphes does: python delphes.py PATH CARD VERSION, with the first 60 jets.

Each VERSION lays out its classes differently under one class version, as releases of Delphes do,
so each file needs a process of its own.
"""

import sys

import ROOT
from support import files

CODE = """
#define CLASS(name, ...) struct name : TObject { __VA_ARGS__; ClassDefInlineOverride(name, 3) };
CLASS(Event, Long64_t Number; Float_t Weight)
CLASS(Track, EXTRA Int_t Charge; Float_t PT, Eta, Phi)
CLASS(Tower, Float_t ET, Eta, Phi; EXTRA TRefArray Particles)
CLASS(Flow, Int_t Charge; Float_t PT, Eta, Phi, Mass)
CLASS(Vertex, Float_t Z; TRefArray Constituents)
CLASS(Jet, Float_t PT, Eta, Phi; EXTRA Float_t Mass, Tau[5]; UInt_t Flavor; TRefArray Constituents)
template <class T> T* add(TClonesArray& to) { return (T*)to.ConstructedAt(to.GetEntriesFast()); }
"""
CLASSES = {
    "Event": "Event",
    "Vertex": "Vertex",
    **dict.fromkeys(("Track", "EFlowTrack"), "Track"),
    **dict.fromkeys(("Tower", "EFlowPhoton", "EFlowNeutralHadron"), "Tower"),
    **dict.fromkeys(("Particle", "ParticleFlowCandidate"), "Flow"),
}
EFLOW = ("EFlowTrack", "EFlowPhoton", "EFlowNeutralHadron")
#: A card's branches, and what each kind of jet is made of. A "_" ends a name that is used twice.
CARDS = {
    "usual": (
        ("Event", "Particle", "Track", "Tower", *EFLOW),
        {"Jet": "EFlow", "CaloJet": "Tower", "GenJet": "Particle", "Particle_": "Particle"},
    ),
    "partial": (("EFlowTrack",), {"Jet": "EFlow"}),
    "puppi": (
        ("ParticleFlowCandidate", "Vertex"),
        dict.fromkeys(("GenJetAK8", "JetPUPPIAK15", "JetPUPPIAK8"), "ParticleFlowCandidate"),
    ),
}


def write(path, card, version):
    extra = "".join(f"Double_t T{i};" for i in range(20 * int(version)))
    ROOT.gInterpreter.Declare(CODE.replace("EXTRA", extra))
    stored, jet_branches = CARDS[card]
    kinds = CLASSES | dict.fromkeys(jet_branches, "Jet")
    lists = {name: ROOT.TClonesArray(kind) for name, kind in kinds.items()}

    def add(name, **members):
        made = ROOT.add[kinds[name]](lists[name])
        for member, value in members.items():
            setattr(made, member, value)
        return made

    def particle(name, p):
        if name == "EFlow":
            name = EFLOW[0 if p["charge"] else 2 if p["mass"] > 0.1 else 1]
        members = {
            "Tower": {"ET": p["pt"]},
            "Track": {"PT": p["pt"], "Charge": p["charge"]},
            "Flow": {"PT": p["pt"], "Charge": p["charge"], "Mass": p["mass"]},
        }
        return add(name, Eta=p["eta"], Phi=p["phi"], **members[kinds[name]])

    with ROOT.TFile(path, "RECREATE") as file:
        tree = ROOT.TTree("Delphes", "")
        for name in (*stored, *jet_branches):
            tree.Branch(name.rstrip("_"), lists[name], 64000)
        for number, event in enumerate(files.events(files.jets(60)).tolist()):
            for objects in lists.values():
                objects.Delete()
            add("Event", Number=100 + number, Weight=1 + number)
            for jet in event:
                made_of = {}
                for name in dict.fromkeys(jet_branches.values()):
                    particle(name, jet["part"][0] | {"pt": 2})  # pile-up that no jet refers to
                    made_of[name] = [particle(name, p) for p in jet["part"]]
                for name, source in jet_branches.items():
                    made = add(name, PT=1.05 * jet["jet_pt"], Eta=jet["jet_eta"], Mass=1)
                    made.Flavor = abs(jet["jet_flavour"])
                    for constituent in made_of[source]:
                        made.Constituents.Add(constituent)
            tree.Fill()
        file.Write()


if __name__ == "__main__":
    write(*sys.argv[1:])
