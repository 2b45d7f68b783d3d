"""One piece of work through the Python interface, for speed.py to time as a whole process."""

import sys

import qg_root
from qg_root import native


def main(work: str, path: str, model: str = "") -> None:
    if work in ("libdeflate", "zlib"):
        native.io.use_libdeflate(work == "libdeflate")
        qg_root.count_job({"input": {"files": path}, "output": work, "threads": 2})
    elif work == "run_job":
        qg_root.run_job({"input": {"files": path}, "output": "out", "threads": 2})
    elif work == "add_tags":
        import ROOT

        ROOT.EnableImplicitMT(2)
        qg_root.add_tags(ROOT.RDataFrame("tree", path), model).Mean["float"]("qg_llr").GetValue()
    else:
        import uproot

        tagger = qg_root.Model.load(model)
        for jets in uproot.iterate({path: "tree"}, filter_name="/^(part|jet)_/", step_size=50_000):
            parts = [jets[f"part_{key}"] for key in ("pt", "eta", "phi", "mass")]
            own = {key: jets[key] for key in ("jet_pt", "jet_eta", "jet_mass")}
            tagger.tag(*parts, **own, charge=jets.part_charge)


if __name__ == "__main__":
    main(*sys.argv[1:])
