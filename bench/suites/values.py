"""Functions on stored values, for each kind, sparse and dense: does the cost follow the job?

Each query is prepared, reads its filters from a table, and calls the function for each row. The
calls share a transaction, so filters that fit in work_mem stay cached.
"""

from database import Session
from harness import Report, duration

from suites.corners import KINDS, seconds_a_call

SIZES = (100, 300_000)
WITH_SPARSE_FORM = ("blocked", "classic", "counting")
VERSIONS = 8
SMALL_ROWS = 256

# Each of the VERSIONS rows of `versions` has a filter f, the same with 20 more keys as g, and the patch
# between them. Each row of `small` has a filter of 20 keys, with the same settings.
EACH_ROW = {
    "Copying `f`": ("set_byte(f::bytea, 0, 0)", KINDS),
    "`bf_dense(f)`": ("bf_dense(f)", KINDS),
    "`bf_overlap(f, g)`": ("bf_overlap(f, g)", WITH_SPARSE_FORM),
    "`bf_intersect(f, g)`": ("bf_intersect(f, g)", WITH_SPARSE_FORM),
    "`bf_union(f, g)`": ("bf_union(f, g, 1)", KINDS),
    "`bf_union_agg(f)`, of equal filters": ("bf_union_agg(f, 1)", WITH_SPARSE_FORM),
    "`bf_diff(f, g)`": ("bf_diff(f, g)", KINDS),
    "`bf_patch(f, patch)`": ("bf_patch(f, patch)", KINDS),
    "`bf_to_parquet(f)`": ("bf_to_parquet(f)", ("blocked",)),
    "`bf_from_parquet`": ("bf_from_parquet(parquet, 'numeric(18,2)', 'INT64')", ("blocked",)),
    "`bf_for_parquet`": ("bf_for_parquet(bf_create(id + 1), 'timestamp(3)')", ("blocked",)),
}

# One large filter against each small one. The large one is stored, or computed by the query.
ONE_FILTER = {
    "stored": "(SELECT f FROM versions WHERE id = 0)",
    "computed": "(SELECT bf_add(f, 0) FROM versions WHERE id = 0)",
}


def create_tables(session: Session, kind: str, form: str, keys: int) -> None:
    # The added keys still fit the capacity, and the sparse form stays sparse.
    capacity = (keys + 20 * VERSIONS) * (1 if form == "dense" else 20)
    settings = f"bf_create({capacity}, kind => '{kind}')"
    parquet = "bf_to_parquet(f)" if kind == "blocked" else "NULL::bytea"

    def filter_of(first: str, last: str) -> str:
        built = f"bf_agg(key, {settings}) FROM generate_series({first}, {last}) AS key"
        return f"(SELECT {built})"

    session.run(f"""
        DROP TABLE IF EXISTS versions, small;
        CREATE TEMPORARY TABLE versions AS
        SELECT id, f, g, bf_diff(f, g) AS patch, {parquet} AS parquet
        FROM generate_series(0, {VERSIONS - 1}) AS id,
            (SELECT {filter_of("1", str(keys))}, {filter_of("-19", str(keys))} OFFSET 0) AS v (f, g);
        CREATE TEMPORARY TABLE small AS
        SELECT {filter_of("20 * id", "20 * id + 19")} AS f
        FROM generate_series(1, {SMALL_ROWS}) AS id""")


def time_calls(session: Session, kind: str) -> dict[str, float]:
    seconds = {
        work: seconds_a_call(session, f"{call} IS NULL FROM versions") / VERSIONS
        for work, (call, kinds) in EACH_ROW.items()
        if kind in kinds
    }
    if kind in WITH_SPARSE_FORM:
        for function in ("bf_overlap", "bf_intersect"):
            for origin, large in ONE_FILTER.items():
                query = f"{function}({large}, f) IS NULL FROM small"
                work = f"`{function}` of one {origin} filter and 20 keys"
                seconds[work] = seconds_a_call(session, query) / SMALL_ROWS
    return seconds


def run(report: Report) -> None:
    session = Session(jit="off", temp_buffers="1GB")
    report.columns = ["Kind", "Form", "Work, for each row", *(f"{keys:,} keys" for keys in SIZES)]
    for kind in KINDS:
        for form in ("dense", "sparse") if kind in WITH_SPARSE_FORM else ("dense",):
            by_size = []
            for keys in SIZES:
                create_tables(session, kind, form, keys)
                by_size.append(time_calls(session, kind))
            for work in by_size[0]:
                report.row(kind, form, work, *(duration([times[work]]) for times in by_size))
