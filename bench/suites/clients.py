"""The Python and JavaScript clients, without a server."""

import json

from harness import BENCH, ROOT, ROUNDS, Report, faster, output_of, within

TARGETS = {
    "`key in set`": within(1.5),
    "`key in f`": faster(),
    "`set.add`": faster(1),
    "`Set.add`": faster(1),
    "the core's batch": within(2),
    "copying it": within(5),
    "loading one": within(),
    "npm `bloom-filters`": faster(2),
    "npm `bloomfilter`": faster(1),
}


def run(report: Report) -> None:
    for client, language in (("python", "Python"), ("js", "JavaScript")):
        for line in output_of(BENCH / "clients/run", client, str(ROUNDS)).splitlines():
            work, against, ours, theirs = json.loads(line)
            report.times(f"{language}: {work}", against, ours, theirs, TARGETS[against])
    size = (ROOT / "clients/js/build/core.wasm").stat().st_size
    report.amount("WebAssembly module", size / 1000, 50, "kB")
