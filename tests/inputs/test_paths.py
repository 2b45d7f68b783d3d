import json
import os
import sys

import numpy as np
import pytest
import uproot
from support import files, jobs
from support.reference import fjcontrib
from support.server import serve

import qg_root
from qg_root import UserError
from qg_root.inputs.paths import expand
from qg_root.outputs import friends
from qg_root.processors import records


def test_lists_and_globs(tmp_path):
    for name in ("b.root", "a.root", "sub/c.root"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    listing = tmp_path / "files.txt"
    listing.write_bytes("\ufeff# mine\r\n\r\n sub/c.root \r\nroot://host//d.root\r\n".encode())
    expected = [f"{tmp_path}/{name}.root" for name in ("a", "b", "sub/c")]
    assert expand([tmp_path / "*.root", listing]) == [*expected, "root://host//d.root"]


def test_other_formats_are_sent_to_convert():
    with pytest.raises(UserError, match="qg-root convert"):
        expand("jets.npz")


def test_variables(monkeypatch):
    monkeypatch.setenv("SAMPLES", "/data")
    assert expand("$SAMPLES/a.root") == ["/data/a.root"]


def test_paths_that_root_would_misread(tmp_path):
    with pytest.raises(UserError, match="a path with '#'"):
        jobs.count("embedded://herwig", tmp_path / "try#2")
    with pytest.raises(UserError, match="set the variable"):
        jobs.count(tmp_path / "$QG_ROOT_UNSET" / "a.root", tmp_path)


def test_a_url(tmp_path):
    local = files.write(tmp_path / "served" / "jets.root", files.jets(500))
    jobs.count(local, tmp_path / "local")
    with serve(local.parent) as url:
        config = jobs.settings(f"{url}/jets.root", tmp_path / "remote")
        jobs.succeeds("count", jobs.save_config(tmp_path / "config.yaml", config))
    assert files.same_tags(files.friend(tmp_path / "local"), files.friend(tmp_path / "remote"))


def test_a_token_is_used_and_shown_nowhere(tmp_path):
    token, out = "s3cr3t", tmp_path / "out"
    local = files.write(tmp_path / "served" / "jets.root", files.jets(500))
    with serve(local.parent, query=f"authz={token}") as url:
        good, missing = (f"{url}/{name}.root?authz={token}" for name in ("jets", "none"))
        config = jobs.settings([good, missing], out, {"skip_bad_files": True})
        done = jobs.command("count", jobs.save_config(tmp_path / "c.yaml", config))
        shown = [done.stdout, done.stderr, jobs.refused("init", missing)]
        shown.append(jobs.succeeds("init", good))
        (tmp_path / "init.yaml").write_text(shown[-1])
        assert "needs the variable QG_ROOT_QUERY" in jobs.refused("count", tmp_path / "init.yaml")
        environment = os.environ | {"QG_ROOT_QUERY": f"authz={token}"}
        jobs.succeeds("count", tmp_path / "init.yaml", env=environment)

        code = """
import sys, qg_root
print(sum(qg_root.read_with_friends(*sys.argv[1:], ["event"]).event))
root = qg_root.native.load_pyroot()
for _ in range(2):
    print(int(qg_root.open_with_friends(*sys.argv[1:]).Sum("qg_event").GetValue()))
    root.EnableImplicitMT(2)"""
        assert jobs.python(code, good, out).split() == [str(sum(files.jets(500).event))] * 3
    assert f"{url}/none.root: ROOT cannot open" in shown[0]
    assert token not in "".join(shown)
    for path in (path for path in out.rglob("*") if path.is_file()):
        assert token.encode() not in path.read_bytes(), path
    with uproot.open(out / "friends" / "jets.root") as file:
        assert json.loads(str(file["qg_source"]))["path"] == f"{url}/jets.root"


def test_a_missing_package_for_a_url_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "XRootD", None)
    with pytest.raises(UserError, match=r"reading root://127.0.0.1//a.root needs xrootd"):
        friends._read_columns("root://127.0.0.1//a.root?authz=token", "tree", ["event"])


def test_urls_that_differ_in_their_query_alone(tmp_path, demo):
    for i in range(3):
        files.write(tmp_path / f"{i}.root", files.jets(50 * i + 50, 50 * i))
    with serve(tmp_path) as server:
        urls = [f"{server}/get.root?file={i}.root" for i in range(3)]
        for url in [*urls, urls[1]]:
            qg_root.apply_model(demo, url, tmp_path / "out")
    assert len(list((tmp_path / "out" / "friends").iterdir())) == 3
    found = qg_root.read_with_friends(tmp_path / "*.root", tmp_path / "out")
    assert found.qg_pQuark.tolist() == files.friend(demo).qg_pQuark[:150].tolist()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("root://me:pw@host:1094//a.root?authz=Bearer%20x.y&b=1", "root://host:1094//a.root"),
        (
            "'https://h/a.root?k=v', or https://u:p@w@h/b?k=v.",
            "'https://h/a.root', or https://h/b.",
        ),
        ("Did you mean a@b.root?", "Did you mean a@b.root?"),
    ],
)
def test_no_error_holds_credentials(text, shown):
    assert str(UserError(text)) == shown


@pytest.mark.parametrize("kind", ["mktree", "mkrntuple"])
@pytest.mark.parametrize("name", ["a.root", "a[1].root"])
def test_brackets_in_a_path(tmp_path, kind, name, threaded_root, monkeypatch):
    monkeypatch.setattr(records, "JETS_PER_CHUNK", 40)
    folder, jets = tmp_path / "r[1]", files.jets(100)
    branches = {f"part_{key}": jets.part[key] for key in files.MOMENTUM}
    if kind == "mktree":
        files.write(folder / name, branches)
    else:
        folder.mkdir()
        with (folder / name).open("w+b") as stream, uproot.recreate(stream) as file:
            file.mkrntuple("tree", branches)
    expected = fjcontrib(jets.part)
    np.testing.assert_array_equal(jobs.nsd(folder / name, folder), expected)
    found = qg_root.read_with_friends(folder / name, folder / "out", ["part_pt"])
    np.testing.assert_array_equal(found.qg_nSD, expected)
    frame = qg_root.open_with_friends(folder / name, folder / "out")
    assert frame.Sum("qg_nSD").GetValue() == expected.sum()
