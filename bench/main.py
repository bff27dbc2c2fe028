"""Runs the named suites, or all of them, against the server that the PG* variables lead to."""

import importlib
import os
import subprocess
import sys

from database import Session
from harness import BENCH, Report


def main() -> None:
    known = sorted(path.stem for path in (BENCH / "suites").glob("[a-z]*.py"))
    for name in sys.argv[1:] or known:
        if name not in known:
            sys.exit(f"no suite {name!r}: choose from {', '.join(known)}")
        suite = importlib.import_module(f"suites.{name}")
        shared_buffers = getattr(suite, "SHARED_BUFFERS", None)
        if shared_buffers in (None, Session().run("SHOW shared_buffers")):
            suite.run(Report(name))
        else:
            environment = os.environ | {"SUITES": name, "SHARED_BUFFERS": str(shared_buffers)}
            subprocess.run([BENCH / "run"], check=True, env=environment)


if __name__ == "__main__":
    main()
