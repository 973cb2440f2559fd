"""Times the Gaussian study, and prices its epochs of back-propagation at FANN's speed."""

import csv
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

ROWS, OUTPUTS = 2250, 2
PODA, FANN, WORK = sys.argv[1:]


def run_study(jobs: int) -> tuple[float, float, float]:
    """Return the seconds that pass, the seconds of CPU and the most megabytes held."""
    start = time.perf_counter()
    command = [PODA, "run", "silvestre2006-gaussian", f"--jobs={jobs}", f"--out={WORK}/{jobs}"]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def epochs_by_shape(steps: Path) -> Counter[str]:
    """Count each control net once, and leave out least-squares, whose epochs are not back-propagation."""
    epochs: Counter[str] = Counter()
    before = 0
    with steps.open(newline="") as file:
        for row in csv.DictReader(file):
            if row["step"] == "0":
                before = 0 if row["method"] == "control" else int(row["epochs"])
            if row["method"] != "least-squares":
                inputs = 3 if row["dataset"] == "gaussian-5" else 2
                epochs[f"{inputs}-{row['neurons']}-{OUTPUTS}"] += int(row["epochs"]) - before
            before = int(row["epochs"])
    return epochs


runs = {jobs: run_study(jobs) for jobs in (1, 2)}
counts = epochs_by_shape(Path(WORK, "1", "steps.csv"))
prices = subprocess.run([FANN, *counts], check=True, capture_output=True, text=True).stdout.split()
fann = sum(count * ROWS * float(price) / 1e9 for count, price in zip(counts.values(), prices, strict=True))
print(f"\nsilvestre2006-gaussian: {counts.total():,} epochs of {ROWS} rows, for which FANN needs {fann:.0f} s\n")
print("| Jobs | Seconds | CPU seconds | FANN's CPU time over poda's | Peak MB |\n|--:|--:|--:|--:|--:|")
for jobs, (seconds, cpu, megabytes) in runs.items():
    print(f"| {jobs} | {seconds:.1f} | {cpu:.1f} | {fann / cpu:.1f}× | {megabytes:.0f} |")
