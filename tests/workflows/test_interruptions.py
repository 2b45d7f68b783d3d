"""Stopped, killed and starved jobs lose nothing."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest
from support import files, jobs

from qg_root import Results, UserError
from qg_root.inputs.paths import embedded
from qg_root.outputs.folder import open_folder
from qg_root.processors import records


@pytest.fixture
def long_job(tmp_path):
    """The config of a job on several files, whose output folder holds an earlier job's results."""
    paths = [shutil.copy(embedded("pythia"), tmp_path / f"{i}.root") for i in range(6)]
    jobs.count(paths[0], tmp_path / "out")
    config = jobs.settings(
        paths, tmp_path / "out", engine="fastjet", threads=1, softdrop={"z_cut": 0.02}
    )
    return jobs.save_config(tmp_path / "config.yaml", config)


def records_in(output):
    paths = (output / ".qg_root" / "cache-count").glob("*.npz")
    return sum(path.stat().st_size > 100_000 for path in paths)


def wait_for_a_new_record(output, running):
    before = records_in(output)
    while records_in(output) == before:
        assert running()
        time.sleep(0.01)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal(tmp_path, long_job, number):
    before = files.snapshot(tmp_path / "out")
    with subprocess.Popen(["qg-root", "count", long_job], stderr=subprocess.PIPE, text=True) as job:
        wait_for_a_new_record(tmp_path / "out", lambda: job.poll() is None)
        job.send_signal(number)
        message = job.communicate()[1]
    assert job.returncode == (-number if number == signal.SIGKILL else 130)
    assert "Traceback" not in message
    assert files.snapshot(tmp_path / "out") == before

    jobs.succeeds("count", long_job)
    results = Results.load(tmp_path / "out")
    assert 1 <= results["chunks"]["reused"] < 6
    assert results["jets"]["total"] == 120_000
    assert not list((tmp_path / "out").rglob(".stage*"))


def test_ctrl_c_arrives_while_root_ignores_it():
    code = """
import os, signal, time
from qg_root.support import stopping
stopping.stop_on_signals()
signal.signal(signal.SIGINT, signal.SIG_IGN)  # as TFile::WriteBuffer does
for _ in range(100):
    try:
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.1)
    except KeyboardInterrupt:  # as some libraries do
        pass
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 130


def test_ctrl_c_takes_the_generators_workers_along(tmp_path):
    pytest.importorskip("pythia8")
    command = ["qg-root", "generate", "-n", "50000", "-j", "2", "-o", tmp_path / "jets.root"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as job:
        time.sleep(5)  # for the workers to start
        job.send_signal(signal.SIGINT)
        job.communicate(timeout=30)  # a worker that lived on would hold the pipe open
    assert job.returncode == 130
    assert not list(tmp_path.iterdir())


def test_writing_on_threads_leaves_ctrl_c_working(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "JETS_PER_CHUNK", 200)
    caught = []
    previous = signal.signal(signal.SIGINT, lambda number, frame: caught.append(number))
    jobs.count("embedded://herwig", tmp_path, threads=8)
    signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, previous)
    assert caught == [signal.SIGINT]


@pytest.mark.parametrize("warm", [False, True])
def test_a_full_disk(tmp_path, warm):
    """The limit strikes the records or, once they are there, the friend."""
    config = jobs.save_config(
        tmp_path / "c.yaml", jobs.settings("embedded://pythia", tmp_path / "out")
    )
    jobs.count("embedded://pythia" if warm else "embedded://herwig", tmp_path / "out")
    before = files.snapshot(tmp_path / "out")
    message = jobs.refused(
        "count", config, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000,) * 2)
    )
    assert "free some disk space" in message
    assert files.snapshot(tmp_path / "out") == before


def test_a_place_that_cannot_be_written():
    with pytest.raises(UserError, match="/proc/qg_root: cannot be written"):
        jobs.count("embedded://pythia", "/proc/qg_root")


def test_two_jobs_cannot_share_a_folder(tmp_path):
    config = jobs.save_config(tmp_path / "c.yaml", jobs.settings("embedded://pythia", tmp_path))
    with open_folder(tmp_path, "run", []):
        assert "another job is writing here" in jobs.refused("count", config)


def test_dask_equals_a_local_run_though_a_worker_dies(tmp_path, long_job):
    import os
    from concurrent.futures import ThreadPoolExecutor

    from distributed import Client, LocalCluster

    import qg_root

    config = json.loads(long_job.read_text())
    jobs.count(config["input"]["files"], tmp_path / "local", softdrop=config["softdrop"])
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **local) as cluster,
        Client(cluster) as client,
        ThreadPoolExecutor() as pool,
    ):
        victim = min(client.run(os.getpid).values())
        job = pool.submit(qg_root.count_job, config, client=client)
        wait_for_a_new_record(tmp_path / "out", lambda: not job.done())
        os.kill(victim, signal.SIGKILL)
        assert job.result()["bins"] == Results.load(tmp_path / "local")["bins"]

        by_address = {"executor": {"scheduler": cluster.scheduler_address}}
        on_dask = jobs.run("embedded://herwig", tmp_path / "dask", **by_address)
    assert on_dask["model"] == jobs.run("embedded://herwig", tmp_path / "threads")["model"]
    for name in (f"{i}.root" for i in range(6)):
        assert files.same_tags(
            files.friend(tmp_path / "out", name), files.friend(tmp_path / "local", name)
        )


def test_a_local_cluster_reports_a_bad_file(tmp_path):
    (tmp_path / "bad.root").write_text("text")
    config = jobs.settings(["embedded://herwig", "bad.root"], "out", executor={"workers": 2})
    assert "bad.root: ROOT cannot open" in jobs.refused(
        "count", jobs.save_config(tmp_path / "c.yaml", config)
    )
