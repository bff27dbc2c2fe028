"""Bloom Scan over tables that are in the kernel's cache, but too large for shared buffers."""

from database import KEYS, MODES
from harness import Report

from suites.scan import time_selective_scans

SHARED_BUFFERS = "128MB"


def run(report: Report) -> None:
    for key_type in KEYS:
        for mode in MODES:
            time_selective_scans(report, key_type, mode)
