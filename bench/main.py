"""Runs the named suites, or all of them, against the server that the PG* variables lead to."""

import importlib
import sys

from harness import BENCH, Report


def main() -> None:
    known = sorted(path.stem for path in (BENCH / "suites").glob("[a-z]*.py"))
    for name in sys.argv[1:] or known:
        if name not in known:
            sys.exit(f"no suite {name!r}: choose from {', '.join(known)}")
        importlib.import_module(f"suites.{name}").run(Report(name))


if __name__ == "__main__":
    main()
