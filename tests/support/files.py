"""Input files in several layouts, made from the embedded jets, and ways to read outputs."""

from functools import cache

import awkward as ak
import numpy as np
import uproot

from qg_root.inputs.paths import embedded
from qg_root.native import load_pyroot

MOMENTUM = ("pt", "eta", "phi", "mass")


def read_jets(path):
    """One record a jet, with its constituents in `part`."""
    with uproot.open(path) as file:
        tree = file["tree"].arrays(how=dict)
    part = {name[5:]: x for name, x in tree.items() if name.startswith("part_")}
    scalars = {name: x for name, x in tree.items() if x.ndim == 1 and name != "npart"}
    return ak.Array(scalars | {"part": ak.zip(part)})


@cache
def _embedded(name):
    return read_jets(embedded(name))


def jets(stop=None, start=0, name="pythia"):
    return _embedded(name)[start:stop]


def write(path, branches, tree="tree", basket=1000):
    if not isinstance(branches, dict):
        branches = {field: branches[field] for field in branches.fields}
    branches = {name: ak.Array(x) for name, x in branches.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w+b") as stream, uproot.recreate(stream) as file:
        file.mktree(tree, {name: x.type.content for name, x in branches.items()})
        for start in range(0, len(next(iter(branches.values()))), basket):
            file[tree].extend({name: x[start : start + basket] for name, x in branches.items()})
    return path


def as_rntuple(source, path, tree="tree", **settings):
    """A tree's copy as ROOT writes it. `settings` are fields of RSnapshotOptions."""
    root = load_pyroot()
    options = root.RDF.RSnapshotOptions()
    options.fOutputFormat = root.RDF.ESnapshotOutputFormat.kRNTuple
    for name, value in settings.items():
        setattr(options, name, value)
    root.RDataFrame(tree, str(source)).Snapshot(tree, str(path), "", options)
    return path


def events(source):
    """The jets dealt into events of 0 to 3."""
    sizes = np.resize([2, 0, 1, 3], len(source))
    sizes = sizes[np.cumsum(sizes) <= len(source)]
    return ak.unflatten(source, np.append(sizes, len(source) - sizes.sum()))


def pfnano(source, first_event=1):
    """PFNano's branches, with each event's candidates stored in reverse."""
    by_event = events(source)
    particles = ak.flatten(by_event.part, axis=2)
    jet_index = ak.broadcast_arrays(ak.local_index(by_event, axis=1), by_event.part.pt)[0]
    links = {
        "jetIdx": ak.flatten(jet_index, axis=2),
        "pFCandsIdx": ak.local_index(particles)[:, ::-1],
    }
    jet = {key: by_event[f"jet_{key}"] for key in MOMENTUM}
    return {
        "event": np.arange(len(by_event), dtype=np.uint64) + first_event,
        "Jet": ak.zip(jet | {"partonFlavour": by_event.jet_flavour}),
        "PFCands": particles[:, ::-1],
        "JetPFCands": ak.values_astype(ak.zip(links), np.int32),
    }


def pfnano_particles(path, jets="Jet"):
    """The constituents of each jet of a PFNano file."""
    with uproot.open(path) as file:
        tree = file["Events"].arrays()
    candidates = ak.zip({key: tree[f"PFCands_{key}"] for key in MOMENTUM})
    linked, counts = candidates[tree[f"{jets}PFCands_pFCandsIdx"]], tree[f"n{jets}"]
    owner = ak.flatten(tree[f"{jets}PFCands_jetIdx"] + np.cumsum(counts) - counts).to_numpy()
    ordered = ak.flatten(linked)[np.argsort(owner, kind="stable")]
    return ak.unflatten(ordered, np.bincount(owner, minlength=ak.sum(counts)))


def friend(folder, name=None):
    """A friend's branches; the only friend's if no name is given."""
    (path,) = [folder / "friends" / name] if name else (folder / "friends").iterdir()
    with uproot.open({path: None}) as file:
        return file["qg"].arrays()


def flat(array):
    return ak.ravel(array).to_numpy()


def same_tags(a, b):
    return all(np.array_equal(flat(a[name]), flat(b[name])) for name in a.fields)


def snapshot(folder):
    """Every output's bytes, to see that a failed job changed none."""
    paths = (p for p in folder.rglob("*") if p.is_file() and ".qg_root" not in p.parts)
    return {path: path.read_bytes() for path in paths}
