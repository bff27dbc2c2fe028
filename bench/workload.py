#!/usr/bin/python3 -B
"""Runs a folder of queries with join filters off and on, compares the rows, and prints the ratios.

Each file holds one statement, which runs in a transaction that is rolled back. The exit status is 1
if a query's rows or error differ for no reason that SQL allows.
"""

import argparse
import math
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psycopg
from harness import Report, duration, median_share
from psycopg.sql import SQL, Identifier

Row = tuple[bytes | None, ...]

# The relative differences that adding in another order can explain, for real and double precision.
FLOAT_TOLERANCES = {700: 1e-4, 701: 1e-9}

# Short queries get further rounds, up to this time for each setting and this number.
ENOUGH_SECONDS = 0.3
MOST_ROUNDS = 50

# Only the first run, with filters off, leaves a query out. Later runs may take this much longer.
LIMIT_FACTOR = 3

COMMENT = re.compile(r"('[^']*'|\"[^\"]*\")|--[^\n]*|/\*.*?\*/", re.DOTALL)
FINAL_LIMIT = re.compile(r"\b(limit\s+\d+|fetch\s+\w+\s+\d*\s*rows?\s+only)[\s;]*$", re.IGNORECASE)
PICKS_AMONG_TIES = re.compile(r"\b(limit|offset|fetch|distinct\s+on|row_number)\b", re.IGNORECASE)
ORDER_BY = re.compile(r"\border\s+by\b", re.IGNORECASE)


@dataclass
class Run:
    seconds: float
    status: str = ""
    rows: list[Row] = field(default_factory=list)
    types: list[int] = field(default_factory=list)
    error: psycopg.Error | None = None

    @property
    def was_stopped(self) -> bool:
        return isinstance(self.error, psycopg.errors.QueryCanceled)


@dataclass
class Measurement:
    """`seconds` has each mode's time in each round. It is empty if the query was left out."""

    seconds: dict[str, list[float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    differs: bool = False

    def speedup(self, mode: str) -> float:
        return median_share(self.seconds["off"], self.seconds[mode])


class Runner:
    """Runs statements on one connection in autocommit mode, so that all modes share its caches."""

    def __init__(self, connection: psycopg.Connection[tuple[object, ...]], limit: float) -> None:
        self.connection = connection
        self.limit = limit
        schema = connection.execute(
            "SELECT nspname FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace"
            " WHERE proname = 'bf_join_filters'"
        ).fetchone()

        # Join filters need only the library, which a superuser can load in any database.
        if schema is None:
            connection.execute("LOAD 'bloomfilter'")
        else:
            function = Identifier(str(schema[0]), "bf_join_filters")
            connection.execute(SQL("SELECT {}(true)").format(function))

    def run(self, query: str, mode: str, limit: float, keep_rows: bool = True) -> Run:
        """The time covers planning, execution and the transfer of the rows."""
        self.connection.execute("SELECT set_config('bloomfilter.join_filters', %s, false)", [mode])
        with self.connection.transaction(force_rollback=True):
            self.connection.execute(
                "SELECT set_config('statement_timeout', %s, true)", [str(math.ceil(limit * 1000))]
            )
            start = time.perf_counter()
            try:
                # In a pipeline the server refuses a second statement, which might be a COMMIT.
                with self.connection.pipeline():
                    cursor = self.connection.execute(query.encode(), prepare=False)
            except psycopg.Error as error:
                if self.connection.broken:
                    raise
                return Run(time.perf_counter() - start, error=error)
            run = Run(time.perf_counter() - start, cursor.statusmessage or "")
        if keep_rows and (result := cursor.pgresult) is not None:
            columns = range(result.nfields)
            run.types = [result.ftype(column) for column in columns]
            run.rows = [
                tuple(result.get_value(row, column) for column in columns)
                for row in range(result.ntuples)
            ]
        return run

    def rerun(self, query: str, mode: str, keep_rows: bool = True) -> Run:
        return self.run(query, mode, self.limit * LIMIT_FACTOR, keep_rows)

    def compare(self, query: str, mode: str, off: Run, on: Run) -> tuple[str, bool]:
        """A note on how the runs differ, if they do, and whether SQL allows for that."""
        if on.was_stopped:
            return f"stopped after {duration([on.seconds])}, so the ratio is lower still", True
        if off.error or on.error:
            if off.error and on.error and off.error.sqlstate == on.error.sqlstate:
                return "", True
            return f"error: {message(on.error)}" if on.error else "no error", False

        code = COMMENT.sub(lambda match: match[1] or " ", query)
        if have_same_rows(off, on):
            is_reordered = off.rows != on.rows and ORDER_BY.search(code)
            return "another order, which ties may explain" if is_reordered else "", True
        if differ_by_rounding(off, on):
            return "rounding of floats differs", True
        if not are_alike(off, self.rerun(query, "off")):
            return "rows vary from run to run with filters off too", True

        note = f"other rows ({off.status}, then {on.status})"
        if off.status != on.status and not PICKS_AMONG_TIES.search(FINAL_LIMIT.sub("", code)):
            return note, False
        if FINAL_LIMIT.search(code):
            code = FINAL_LIMIT.sub("", code)
            all_off, all_on = self.rerun(code, "off"), self.rerun(code, mode)
            if all_off.error or all_on.error:
                return "other rows, which ties under LIMIT may explain", True
            if are_alike(all_off, all_on) and not Counter(on.rows) - Counter(all_on.rows):
                return "ties under LIMIT may explain other rows: they agree without it", True
        if PICKS_AMONG_TIES.search(code):
            return "other rows, which ties in a subquery or window may explain", True
        return note, False

    def measure(self, query: str, modes: Sequence[str], rounds: int) -> Measurement:
        """Compares each of `modes` with off in a first round, which also warms the caches."""
        measurement = Measurement()
        off = self.run(query, "off", self.limit)
        if off.was_stopped:
            return Measurement(notes=[f"left out: over {self.limit:g} s"])
        if off.error:
            measurement.notes.append(f"left out: {message(off.error)}")

        has_failed = off.error is not None
        longest = off.seconds
        for mode in modes:
            on = self.rerun(query, mode)
            note, is_allowed = self.compare(query, mode, off, on)
            if note:
                measurement.notes.append(f"{mode}: {note if is_allowed else f'**{note}**'}")
            measurement.differs |= not is_allowed
            longest = max(longest, on.seconds)
            has_failed |= on.error is not None and not on.was_stopped
        if has_failed:
            return measurement

        order = ["off", *modes]
        for _ in range(max(rounds, min(MOST_ROUNDS, int(ENOUGH_SECONDS / longest)))):
            for mode in order:
                run = self.rerun(query, mode, keep_rows=False)
                if run.error and not run.was_stopped:
                    note = f"{mode}: **error in a later round: {message(run.error)}**"
                    return Measurement(notes=[note], differs=True)
                measurement.seconds.setdefault(mode, []).append(run.seconds)
            order.reverse()
        return measurement


def message(error: psycopg.Error) -> str:
    return error.diag.message_primary or str(error)


def have_same_rows(a: Run, b: Run) -> bool:
    return a.status == b.status and Counter(a.rows) == Counter(b.rows)


def differ_by_rounding(a: Run, b: Run) -> bool:
    floats = {i: FLOAT_TOLERANCES[oid] for i, oid in enumerate(a.types) if oid in FLOAT_TOLERANCES}

    def split(row: Row) -> tuple[str, list[float]]:
        """What must be equal, and the finite floats."""
        numbers = {i: x for i in floats if math.isfinite(x := float(row[i] or "nan"))}
        exact = [0 if i in numbers else value for i, value in enumerate(row)]
        return repr(exact), [numbers.get(i, 0) for i in floats]

    if not floats or a.status != b.status:
        return False
    return all(
        exact_a == exact_b
        and all(
            math.isclose(x, y, rel_tol=tolerance)
            for x, y, tolerance in zip(floats_a, floats_b, floats.values(), strict=True)
        )
        for (exact_a, floats_a), (exact_b, floats_b) in zip(
            sorted(map(split, a.rows)), sorted(map(split, b.rows)), strict=True
        )
    )


def are_alike(a: Run, b: Run) -> bool:
    return have_same_rows(a, b) or differ_by_rounding(a, b)


def read_queries(paths: Sequence[Path]) -> dict[str, str]:
    """The queries by name, in the order of the numbers in their names."""
    files: list[Path] = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
        elif found := [file for file in path.iterdir() if file.suffix.lower() == ".sql"]:
            files += sorted(found, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f.name))
        else:
            sys.exit(f"{path} has no .sql files")

    stems = Counter(file.stem for file in files)
    queries = {}
    for file in files:
        try:
            queries[file.stem if stems[file.stem] == 1 else str(file)] = file.read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            sys.exit(f"cannot read {file}: {error}")
    return queries


def report_on(runner: Runner, queries: dict[str, str], modes: Sequence[str], rounds: int) -> bool:
    """Prints a row for each query, and then the summary. Returns whether all results agree."""
    report = Report("Times faster with join filters")
    report.columns = ["Query", "off", *(c for mode in modes for c in (mode, "Ratio")), "Notes"]
    results: dict[str, Measurement] = {}
    for name, query in queries.items():
        result = results[name] = runner.measure(query, modes, rounds)
        cells = [""] * (1 + 2 * len(modes))
        if result.seconds:
            cells = [duration(result.seconds["off"])]
            for mode in modes:
                cells += [duration(result.seconds[mode]), f"{result.speedup(mode):.2f}x"]
        report.row(name, *cells, "; ".join(result.notes).replace("|", "\\|"))

    timed = {name: result for name, result in results.items() if result.seconds}
    print(f"\nTimed {len(timed)} of {len(results)} queries.")
    for mode in modes if timed else []:
        speedups = {name: result.speedup(mode) for name, result in timed.items()}
        worst = min(speedups, key=speedups.__getitem__)
        mean = statistics.geometric_mean(speedups.values())
        print(f"{mode}: geometric mean {mean:.2f}x, worst {speedups[worst]:.2f}x ({worst}).")
    if different := [name for name, result in results.items() if result.differs]:
        print(f"The results differ: {', '.join(different)}.")
    return not different


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", help="a name or a connection string; the PG* variables apply")
    parser.add_argument("queries", nargs="+", type=Path, help="folders of .sql files, or files")
    parser.add_argument(
        "--rounds", type=int, default=5, help="timed runs of each query and mode (default: 5)"
    )
    parser.add_argument(
        "--limit",
        type=float,
        default=60,
        metavar="SECONDS",
        help="leave out a query that takes longer with filters off (default: 60)",
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a setting for all runs"
    )
    parser.add_argument(
        "--conditions", action="store_true", help="also time batched conditions without filters"
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1 or not 0 < arguments.limit <= 86400:
        parser.error("--rounds must be at least 1, and --limit above 0 and at most 86400")
    if not all("=" in setting for setting in arguments.set):
        parser.error("--set takes NAME=VALUE")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    queries = read_queries(arguments.queries)
    modes = ["on", "conditions"] if arguments.conditions else ["on"]
    conninfo = arguments.database
    if "=" not in conninfo and "://" not in conninfo:
        conninfo = psycopg.conninfo.make_conninfo(dbname=conninfo)
    try:
        with psycopg.connect(
            conninfo, autocommit=True, prepare_threshold=None, client_encoding="UTF8"
        ) as connection:
            runner = Runner(connection, arguments.limit)
            for setting in arguments.set:
                name, value = (part.strip() for part in setting.split("=", 1))
                connection.execute("SELECT set_config(%s, %s, false)", [name, value])
            sys.exit(0 if report_on(runner, queries, modes, arguments.rounds) else 1)
    except psycopg.Error as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
