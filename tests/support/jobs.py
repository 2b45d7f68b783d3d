"""Jobs as tests run them."""

import json
import subprocess
import sys
from unittest import mock

from support.files import flat, friend

import qg_root

USUAL = {"z_cut": 0.007, "beta": -1}


def settings(files, output, input=None, **more):
    listed = {} if files is None else {"files": files}
    return {"input": listed | (input or {}), "output": output} | more


def count(files, output, input=None, **more):
    return qg_root.count_job(settings(files, output, input, **more))


def nsd(path, folder, input=None, **more):
    """The nSD that `count` gives for one file, into `folder`/out."""
    count(path, folder / "out", input, **more)
    return flat(friend(folder / "out").qg_nSD)


def doubts(results):
    return [doubt["flag"] for doubt in results["input_doubts"]]


def run(files, output, input=None, client=None, **more):
    """Without the figures, which take most of a small job's time."""
    with mock.patch("qg_root.report.figures.plots", return_value=[]):
        return qg_root.run_job(settings(files, output, input, **more), client=client)


def save_config(path, config):
    path.write_text(json.dumps(config, default=str))
    return path


def command(*arguments, **options):
    return subprocess.run(
        ["qg-root", *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )


def succeeds(*arguments, **options):
    done = command(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refused(*arguments, **options):
    """The message of a command that must fail cleanly."""
    done = command(*arguments, **options)
    assert done.returncode == 1, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr.partition("qg-root: error: ")[2]


def python(code, *arguments, **options):
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        capture_output=True,
        text=True,
        check=False,
        **options,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
