import pytest
from support import files, jobs
from support.server import serve

from qg_root import UserError
from qg_root.inputs.paths import expand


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
