"""The benchmark server's sessions, tables and rival extensions."""

import os
from pathlib import Path
from typing import Any

import psycopg
from harness import BENCH, ROOT, Job, output_of

# The published figures use the default. A trial can use a smaller power of ten, from 100,000 up.
ROWS = int(os.environ.get("ROWS", "10000000"))

# Workers for each kind of plan. Two is the server's default.
MODES = {"serial": 0, "parallel": 2}

# Distinct, unordered keys, as expressions of the row number n.
KEYS = {
    "bigint": "hashint8extended(n, 1)",
    "uuid": "md5(n::text)::uuid",
    "text": "'https://www.example.com/' || n % 977 || '/items/' || left(md5(n::text), 16)",
}


class Session:
    """A connection with its own settings. Plans are serial unless it is given workers."""

    def __init__(self, workers: int = 0, conninfo: str = "", **settings: str) -> None:
        self.connection = psycopg.connect(conninfo, autocommit=True, prepare_threshold=None)
        self.set("max_parallel_workers_per_gather", str(workers))
        for name, value in settings.items():
            self.set(name, value)

    def set(self, name: str, value: str) -> "Session":
        self.run("SELECT set_config(%s, %s, false)", name, value)
        return self

    def run(self, sql: str, *parameters: object) -> Any:
        """The first value of the result, if there is one."""
        cursor = self.connection.execute(sql.encode(), parameters or None)
        row = cursor.fetchone() if cursor.description else None
        return row[0] if row else None

    def job(self, sql: str, *parameters: object) -> Job:
        return lambda: self.run(sql, *parameters)

    def create(self, table: str, query: str) -> str:
        """Makes a frozen, analyzed table unless it exists, and returns its name."""
        if self.run("SELECT to_regclass(%s)", table) is None:
            self.run(f"CREATE UNLOGGED TABLE {table} AS {query}")
            self.run(f"VACUUM (FREEZE, ANALYZE) {table}")
        return table

    def warm(self, *tables: str) -> None:
        self.run("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
        for table in tables:
            self.run("SELECT pg_prewarm(%s)", table)

    def keys_table(self, key_type: str, rows: int = ROWS) -> str:
        """A table (key, amount) in shared buffers. A smaller one has a subset of the keys."""
        table = self.create(
            f"{key_type}_{rows}",
            f"SELECT {KEYS[key_type]} AS key, (n % 100)::int AS amount "
            f"FROM generate_series({ROWS // rows}::bigint, {ROWS}, {ROWS // rows}) AS n",
        )
        self.warm(table)
        return table

    def memory_mb(self, field: str) -> float:
        """A line of the server process's status, such as VmHWM."""
        status = Path(f"/proc/{self.connection.info.backend_pid}/status").read_text()
        line = next(line for line in status.splitlines() if line.startswith(field))
        return int(line.split()[1]) / 1024


def install_hll(session: Session) -> None:
    """Debian's postgresql-hll, copied into the private installation if it is new."""
    major = session.connection.info.server_version // 10000
    package = f"postgresql-{major}-hll"
    output_of(ROOT / "scripts/install-packages", package)
    for path in output_of("dpkg", "--listfiles", package).splitlines():
        if "/extension/" in path or path.endswith(".so"):
            copy = Path(os.environ["BF_DESTDIR"] + path)
            if not copy.exists():
                copy.write_bytes(Path(path).read_bytes())
    session.run("CREATE EXTENSION IF NOT EXISTS hll")


def install_server_bloom(session: Session) -> None:
    """The aggregate server_bloom_agg(key, capacity), over the server's lib/bloomfilter.h."""
    folder = ROOT / "build" / f"server_bloom-{session.connection.info.server_version}"
    folder.mkdir(parents=True, exist_ok=True)
    output_of(
        *("make", "-C", folder, "-f", BENCH / "server_bloom/Makefile", "install"),
        f"DESTDIR={os.environ['BF_DESTDIR']}",
    )
    session.run((BENCH / "server_bloom/server_bloom.sql").read_text())
