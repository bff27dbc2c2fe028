"""Each form of the package installs away from the checkout, and probes a filter."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROBE = """
import pathlib, sys, pg_bloomfilter
f = pg_bloomfilter.BloomFilter.from_bytes(sys.argv[1])
print(7 in f, 8 in f, pathlib.Path(pg_bloomfilter.__file__).with_name("py.typed").exists())
"""


def run(*command, cwd, **environment):
    environment = {**os.environ, "PYTHONPATH": "", **environment}
    return subprocess.check_output(command, cwd=cwd, env=environment, text=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the working tree, so that the test covers what is not committed yet."""
    folder = tmp_path_factory.mktemp("repository")
    leftovers = shutil.ignore_patterns("build", "dist", "*.egg-info", "*.[od]")
    for part in ("clients", "src"):
        shutil.copytree(ROOT / part, folder / part, symlinks=True, ignore=leftovers)
    shutil.copy(ROOT / "LICENSE", folder)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "Copy", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sources(repository, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "-n", "-o", dist, cwd=repository / "clients/python")
    return {
        "wheel": next(dist.glob("*.whl")),
        "source archive": next(dist.glob("*.tar.gz")),
        "git": f"git+{repository.as_uri()}#subdirectory=clients/python",
    }


@pytest.mark.parametrize("form", ["wheel", "source archive", "git"])
def test_install(value_of, sources, tmp_path, form):
    offline = ("--no-index", "--no-build-isolation", "--no-cache-dir")
    run(sys.executable, "-m", "pip", "install", *offline, "-t", "site", sources[form], cwd=tmp_path)
    text = value_of("SELECT bf_agg(7)::text")
    output = run(sys.executable, "-S", "-c", PROBE, text, cwd=tmp_path, PYTHONPATH="site")
    assert output == "True False True\n"
