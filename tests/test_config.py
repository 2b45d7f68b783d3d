from pathlib import Path

import pytest

from qg_root import UserError
from qg_root.jobs.config_file import load_config
from qg_root.schema.section import NO_LIMIT

CLEAN = "input:\n  files: [a.root]\nsoftdrop: {z_cut: 0.007, beta: -1}\noutput: out\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "config.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(path)

    return load


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("0.007", "7e-3"),
        CLEAN.replace("0.007", '"0.007"'),
        CLEAN.replace("[a.root]", "a.root"),
        CLEAN.replace("[a.root]", "./a.root"),
        "---\n" + CLEAN + "selection:\n  # pt: [1, 2]\n",
    ],
)
def test_as_people_type_it(load, typed):
    assert load(typed) == load(CLEAN)


def test_paths(load, tmp_path):
    config = load("input: {files: [~/x.root, données 1/é.root, 'root://h//y.root']}\noutput: 2024")
    expected = (f"{Path.home()}/x.root", f"{tmp_path}/données 1/é.root", "root://h//y.root")
    assert config.input.files == expected
    assert config.output == f"{tmp_path}/2024"


@pytest.mark.parametrize("top", [".inf", "null"])
def test_an_open_range(load, top):
    assert load(CLEAN + f"selection: {{pt: [200, {top}]}}").selection.pt == (200, NO_LIMIT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            CLEAN.replace("z_cut", "zcut"),
            "line 3: softdrop.zcut: there is no such key. Did you mean z_cut",
        ),
        (CLEAN + "radius: 0.4", "line 5: radius: .* another section"),
        (CLEAN + "output: again", 'line 5: found duplicate key "output"; keep one'),
        (
            CLEAN.replace("0.007", "0.7"),
            "line 3: softdrop.z_cut: should be less than or equal to 0.5",
        ),
        (CLEAN.replace("0.007", ".nan"), "line 3: softdrop.z_cut: should be"),
        (CLEAN + "threads: 0", "line 5: threads: should be greater than or equal to 1, not 0"),
        (CLEAN + "smearing: true", "line 5: smearing: give a number"),
        (CLEAN + "bins:\n  pt: [300, 200]", "line 6: bins.pt: the values must ascend"),
        (CLEAN + "bins: {pt: automatic}", "bins.pt: should be 'auto' or explicit values"),
        (CLEAN.replace("output: out\n", ""), "output: is missing"),
        (CLEAN.replace("  files", "\tfiles"), "line 2: .*use plain spaces"),
        (CLEAN.replace("[a.root]", "*.root"), "line 2: .*put quotes"),
        ("input: {}\noutput: out", "input: give either files or samples"),
        ("", "holds no keys"),
        (CLEAN.replace("a.root", "é.root").encode("latin-1"), "save it as UTF-8"),
        ("input: !!python/object/apply:os.getcwd []\noutput: out", "input"),
    ],
)
def test_mistakes_are_named_with_their_place(load, text, message):
    with pytest.raises(UserError, match=f"config.yaml.*{message}"):
        load(text)


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[1].glob("config/*.yaml")))
def test_the_shipped_configs_load(path):
    assert Path(load_config(path).output).name == path.stem
