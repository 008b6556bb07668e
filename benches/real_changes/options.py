"""Command-line options that the benchmarks share."""

import argparse
import os


def positive(text: str) -> int:
    """Reads a whole number of at least one."""
    number = int(text)
    if number < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def add_workers(parser: argparse.ArgumentParser) -> None:
    """Adds `--workers`, which defaults to the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    parser.add_argument(
        "--workers", metavar="N", type=positive, default=cores, help="default: the machine's cores"
    )
