"""Runs the benchmarks of a compiled Go test, and draws shapes of nets."""

import math
import os
import random
import subprocess
import time
from collections.abc import Callable

SEED = int(os.environ.get("SEED", random.randrange(10**6)))


def measure(binary: str, name: str, unit: str, *flags: str) -> list[float]:
    """Return the metric with this unit from each of five runs of a benchmark."""
    command = [binary, "-test.run=^$", f"-test.bench={name}", "-test.benchtime=60ms", "-test.count=5", *flags]
    words = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    values = [float(words[i - 1]) for i, word in enumerate(words) if word == unit]
    if not values:
        raise SystemExit(f"{name} measured nothing; is PODA_DATA set?")
    return values


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    """Return the best time of several runs, after one to compile and warm up."""
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def draw_shapes(count: int, inputs: int, hidden: int, outputs: int) -> list[tuple[int, int, int]]:
    """Draw sizes up to these, evenly on a log scale."""
    rng = random.Random(SEED)

    def size(least: int, most: int) -> int:
        return round(math.exp(rng.uniform(math.log(least), math.log(most))))

    return [(size(2, inputs), size(4, hidden), size(2, outputs)) for _ in range(count)]


def name(shape: tuple[int, ...]) -> str:
    """Write a shape as 2-33-2."""
    return "-".join(map(str, shape))
