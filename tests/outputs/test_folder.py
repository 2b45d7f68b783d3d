"""A job touches only what qg_root wrote, and a folder's friends belong to one model."""

import errno
import fcntl
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import files, jobs
from support.reference import fjcontrib

import qg_root
from qg_root import UserError, apply_model
from qg_root.outputs.folder import open_folder

POISSON = {"softdrop": jobs.USUAL, "fit": {"tagger": "poisson"}}
FORMAT_1 = Path(__file__).with_name("formats") / "1"


@pytest.fixture
def pair(tmp_path):
    """Two files of one name."""
    return [
        files.write(tmp_path / folder / "nano.root", files.jets(start + 100, start))
        for folder, start in (("a", 0), ("b", 100))
    ]


@pytest.fixture(scope="module")
def other_model(tmp_path_factory):
    output = tmp_path_factory.mktemp("other_model")
    jobs.run("embedded://herwig", output, **POISSON)
    return output


def tags(paths, folder):
    return qg_root.read_with_friends(paths, folder).qg_pQuark.tolist()


@pytest.mark.parametrize("name", ["histograms.root", "results.json", "friends/nano.root"])
@pytest.mark.parametrize("history", ["new", "used", "used without .qg_root"])
def test_a_users_file_is_never_replaced(tmp_path, pair, name, history):
    out = tmp_path / "out"
    if history != "new":
        jobs.count(pair[0], out)
    if history == "used without .qg_root":
        shutil.rmtree(out / ".qg_root")
    (out / "friends").mkdir(parents=True, exist_ok=True)
    (out / name).write_bytes(pair[1].read_bytes() if "root" in name else b'{"mine": 1}')
    before = files.snapshot(out)
    with pytest.raises(UserError, match=f"{name}: is not as qg_root wrote it"):
        jobs.count(pair[0], out)
    assert files.snapshot(out) == before


def test_a_users_other_files_stay(tmp_path, pair):
    out, names = (
        tmp_path / "out",
        ("model.json", "figures/mine.pdf", "superseded/friends/nano.root"),
    )
    mine = {out / name: name.encode() for name in (*names, "friends/mine.root", "report.html")}
    for path, content in mine.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    jobs.count(pair[0], out)
    jobs.count("embedded://herwig", out)
    assert mine.items() <= files.snapshot(out).items()
    assert (out / "superseded" / "friends" / "nano.2.root").exists()


@pytest.mark.parametrize("manifest", [None, "", '["results.json", "../a/nano.root"]'])
def test_a_lost_manifest_leaves_nothing_stale(tmp_path, pair, manifest):
    out = tmp_path / "out"
    qg_root.run_job(jobs.settings(["embedded://herwig", pair[0]], out, **POISSON))
    assert list(out.glob("figures/*.pdf"))
    if manifest is None:
        shutil.rmtree(out / ".qg_root")
    else:
        (out / ".qg_root" / "written.json").write_text(manifest)
    jobs.count(pair[0], out)
    left = {str(path.relative_to(out)) for path in files.snapshot(out)}
    expected = {"results.json", "histograms.root", "friends/nano.root"}
    assert {name for name in left if not name.startswith("superseded/")} == expected


def test_a_folder_of_format_1_can_be_used_again(tmp_path):
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    apply_model(out, "embedded://herwig", out)
    assert len(tags([out / "jets.root", "embedded://herwig"], out)) == 10_100
    jobs.count(out / "jets.root", out)
    assert [path.name for path in (out / "friends").iterdir()] == ["jets.root"]
    assert not (out / "model.json").exists()


def test_a_new_model_replaces_all_of_an_old_ones_friends(tmp_path, pair, demo, other_model):
    apply_model(other_model, pair[0], tmp_path / "out")
    with pytest.raises(UserError, match=r"nano.root: comes from another model"):
        apply_model(demo, pair[1], tmp_path / "out")
    apply_model(demo, pair, tmp_path / "out")
    assert tags(pair, tmp_path / "out") == files.friend(demo).qg_pQuark[:200].tolist()
    assert len(list((tmp_path / "out" / "friends").iterdir())) == 2


def test_a_runs_folder_holds_its_own_model(tmp_path, pair, demo, other_model):
    out = shutil.copytree(other_model, tmp_path / "out")
    with pytest.raises(UserError, match="holds the outputs of another job"):
        apply_model(demo, pair[0], out)
    apply_model(out, pair[0], out)
    jobs.run("embedded://herwig", out, seed=2, **POISSON)
    with pytest.raises(UserError, match="no friend"):
        tags(pair[0], out)


@pytest.mark.parametrize("reader", ["read_with_friends", "open_with_friends"])
def test_readers_refuse_two_models(tmp_path, pair, demo, other_model, reader):
    apply_model(demo, pair[0], tmp_path / "out")
    (other,) = apply_model(other_model, pair[1], tmp_path / "other").friends
    shutil.copy(other, tmp_path / "out" / "friends" / "b.root")
    with pytest.raises(UserError, match="come from different models"):
        getattr(qg_root, reader)(pair, tmp_path / "out")


def test_jobs_at_once_on_files_of_one_name(tmp_path, pair, demo):
    running = [subprocess.Popen(["qg-root", "apply", demo, p, "-o", tmp_path / "o"]) for p in pair]
    assert [job.wait() for job in running] == [0, 0]
    for path in pair:
        apply_model(demo, path, tmp_path / "o")
    assert len(list((tmp_path / "o" / "friends").iterdir())) == 2
    assert tags(pair, tmp_path / "o") == files.friend(demo).qg_pQuark[:200].tolist()


def test_reproducible_files_of_equal_length(tmp_path, root):
    jets, paths = files.jets(100), [tmp_path / "a.root", tmp_path / "b.root"]
    for path, order in zip(paths, (jets, jets[::-1]), strict=True):
        source = files.write(tmp_path / "source.root", order)
        with (
            root.TFile(str(source)) as old,
            root.TFile(f"{path}?reproducible=x", "NEW", "", 0) as new,
        ):
            tree = old["tree"].CloneTree(0)
            for branch in tree.GetListOfBranches():
                branch.SetCompressionSettings(0)
            tree.SetBasketSize("*", 10**6)
            tree.CopyEntries(old["tree"])
            new.Write()
    assert paths[0].stat().st_size == paths[1].stat().st_size
    assert not any("copy" in note for note in jobs.count(paths, tmp_path / "out")["notes"])
    renamed = shutil.copy(paths[1], tmp_path / "out" / "a.root")
    found = qg_root.read_with_friends(renamed, tmp_path / "out").qg_nSD
    np.testing.assert_array_equal(found, fjcontrib(jets.part)[::-1])


def test_a_fit_refuses_a_copy_and_a_count_goes_on(tmp_path, pair):
    paths = [pair[0], shutil.copy(pair[0], tmp_path / "copy.root")]
    with pytest.raises(UserError, match=r"copy.root: is a copy of .*nano.root"):
        jobs.run(paths, tmp_path / "out")
    assert "count 2 times" in repr(jobs.count(paths, tmp_path / "out"))


@pytest.mark.parametrize("number", [errno.ENOLCK, 524])
def test_a_file_system_without_flock(tmp_path, pair, monkeypatch, number):
    def flock(*arguments):
        raise OSError(number, "No locks available")

    monkeypatch.setattr(fcntl, "flock", flock)
    with open_folder(tmp_path / "out", "count", []), pytest.raises(UserError, match="another job"):
        jobs.count(pair[0], tmp_path / "out")
    jobs.count(pair[0], tmp_path / "out")
    assert json.loads((tmp_path / "out" / "results.json").read_text())["jets"]["tagged"] == 100
