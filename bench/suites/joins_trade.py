"""Automatic join filters on queries after the 20 queries of TPC-H that have a join."""

from harness import Report, faster
from join_workloads import time_workload


def run(report: Report) -> None:
    time_workload(report, "trade", faster(1.5))
