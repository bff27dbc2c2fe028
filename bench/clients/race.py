"""Races the Python client. The script `run` says what this prints."""

import ctypes
import json
import random
import sys
from array import array

from harness import Job, race
from pg_bloomfilter import BloomFilter, MutableBloomFilter

KEYS = 1_000_000
LARGE = 10_000_000


def report(work: str, against: str, ours: Job, theirs: Job, count: int = 1) -> None:
    times = race(ours, theirs, rounds=int(sys.argv[1]))
    print(json.dumps([work, against, *([t / count for t in seconds] for seconds in times)]))


def race_text(rng: random.Random) -> None:
    emails = [f"user{rng.getrandbits(40)}@example.com" for _ in range(KEYS * 3 // 2)]
    members, probes = emails[:KEYS], emails[-KEYS:]
    f, exact = BloomFilter.build(members), set(members)

    def probe_each(container: BloomFilter | set[str]) -> Job:
        return lambda: [key in container for key in probes]

    work = "a million text keys"
    report(f"`key in f`, {work}", "`key in set`", probe_each(f), probe_each(exact), KEYS)
    report(
        f"`contains_many`, {work}",
        "`key in f`",
        lambda: f.contains_many(probes),
        probe_each(f),
        KEYS,
    )

    def add_each(container: MutableBloomFilter | set[str]) -> None:
        for key in members:
            container.add(key)

    report(
        f"`add`, {work}",
        "`set.add`",
        lambda: add_each(BloomFilter.build([], KEYS).mutable()),
        lambda: add_each(set()),
        KEYS,
    )


def race_array(f: BloomFilter, keys: "array[int]", label: str) -> None:
    core = ctypes.CDLL(sys.argv[2])
    value = f.to_bytes()
    answers = ctypes.create_string_buffer(len(keys))
    core.open_filter(value, ctypes.c_size_t(len(value)))
    address, count = keys.buffer_info()
    report(
        f"`contains_many`, a million int64, {label} filter",
        "the core's batch",
        lambda: f.contains_many(keys),
        lambda: core.probe_filter(ctypes.c_void_p(address), ctypes.c_size_t(count), answers),
        count,
    )
    assert answers.raw == bytes(f.contains_many(keys))


def race_operations(old: BloomFilter, new: BloomFilter) -> None:
    value, patch = old.to_bytes(), old.diff(new)
    for work, job in {
        "making a patch of 1,000 keys for it": lambda: old.diff(new),
        "applying that patch": lambda: old.patch(patch),
    }.items():
        report(work, "copying it", job, lambda: bytearray(value))
    for work, job in {
        "uniting two such filters": lambda: old | new,
        "their overlap": lambda: old.overlap(new),
    }.items():
        report(work, "loading one", job, lambda: BloomFilter.from_bytes(value))


def main() -> None:
    rng = random.Random(1)
    race_text(rng)
    keys = array("q", rng.randbytes(8 * LARGE))
    large = BloomFilter.build(keys)
    race_array(BloomFilter.build(keys[:100_000]), keys[:KEYS], "140 kB")
    race_array(large, keys[:KEYS], "13 MB")
    value = large.to_bytes()
    report(
        "loading a 13 MB filter",
        "copying it",
        lambda: BloomFilter.from_bytes(value),
        lambda: bytearray(value),
    )
    changed = large.mutable()
    changed.add_many(range(1000))
    race_operations(large, changed.freeze())


if __name__ == "__main__":
    main()
