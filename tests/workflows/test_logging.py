import re

from support import files, jobs

import qg_root


def test_the_version():
    assert jobs.succeeds("--version") == f"qg-root {qg_root.__version__}\n"


def test_a_batch_job_logs_its_stages_and_can_say_more_or_less(tmp_path):
    path = files.write(tmp_path / "a.root", files.jets(200))
    config = jobs.save_config(tmp_path / "c.yaml", jobs.settings(path, "out"))
    plain, verbose, quiet = (
        jobs.command(*words)
        for words in (["count", config], ["count", "-v", config], ["-q", "count", config])
    )
    assert re.search(
        r"^\d\d:\d\d:\d\d qg-root: Reading jets \(1 step\)$", plain.stderr, re.MULTILINE
    )
    assert "took" not in plain.stderr
    assert "a.root: 200 entries" in verbose.stderr
    assert "Reading jets took" in verbose.stderr
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")


def test_a_quiet_job_still_gives_its_doubts(tmp_path):
    paths = [files.write(tmp_path / "a.root", files.jets(200)), tmp_path / "gone.root"]
    config = jobs.save_config(
        tmp_path / "c.yaml", jobs.settings(paths, "out", {"skip_bad_files": True})
    )
    assert jobs.succeeds("count", "-q", config).startswith("Skipped")


def test_python_logs_to_the_callers_logging(tmp_path, caplog):
    with caplog.at_level("INFO", "qg_root"):
        jobs.count(files.write(tmp_path / "a.root", files.jets(200)), tmp_path / "out")
    assert "Writing friends (1 step)" in caplog.messages
