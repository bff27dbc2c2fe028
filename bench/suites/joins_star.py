"""Automatic join filters on queries after the Star Schema Benchmark's 13 queries."""

from harness import Report, faster
from join_workloads import time_workload


def run(report: Report) -> None:
    time_workload(report, "star", faster(3))
