"""Measures poda's cluster. scripts/bench/cluster.sh builds the programs and runs this."""

import csv
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

WORK = Path(sys.argv[1])
PODA = WORK / "poda"
TINY = "datasets: [{generate: xor}]\nnetwork: {hidden: [2]}\ntraining: {algorithm: rprop, max_epochs: 1}\n"
Rows = Iterator[tuple[str, str]]


class Bench(ExitStack):
    """A scratch folder and the processes in it, which end with it."""

    def __init__(self) -> None:
        super().__init__()
        self.dir = Path(self.enter_context(tempfile.TemporaryDirectory(dir=WORK)))
        self.join = "--join=state0/join.json"

    def start(self, *command: str | Path) -> subprocess.Popen[bytes]:
        process = self.enter_context(subprocess.Popen(command, cwd=self.dir, stderr=subprocess.DEVNULL))
        self.callback(process.kill)
        return process

    def poda(self, *args: str) -> str:
        done = subprocess.run([PODA, *args], cwd=self.dir, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"poda {' '.join(args)}: {done.stderr}")
        return done.stdout

    def coordinator(self, number: int = 0) -> subprocess.Popen[bytes]:
        peer = ["--peer=state0/peer.json"] if number > 0 else []
        process = self.start(PODA, "coordinator", f"--state=state{number}", "--listen=127.0.0.1:0", *peer)
        wait((self.dir / f"state{number}/join.json").exists)
        return process

    def workers(self, count: int) -> None:
        for _ in range(count):
            self.start(PODA, "worker", self.join, "--jobs=1")
        wait(lambda: len(self.status()["workers"]) == count)

    def status(self, *study: str) -> Any:
        return json.loads(self.poda("status", *study, self.join, "--json"))

    def study(self, replicates: int, text: str = TINY, methods: str = "control") -> str:
        (self.dir / "study.yaml").write_text(f"replicates: {replicates}\nmethods: [{methods}]\n{text}")
        return "study.yaml"

    def follow(self) -> float:
        """Wait for the study, and return the seconds from its submission to its last record."""
        ended = json.loads(self.poda("status", "study", self.join, "--json", "--watch"))
        return (datetime.fromisoformat(ended["ended"]) - datetime.fromisoformat(ended["submitted"])).total_seconds()


def wait(done: Callable[[], bool], pause: float = 0.02) -> None:
    limit = time.monotonic() + 300
    while not done():
        if time.monotonic() > limit:
            raise SystemExit("gave up waiting")
        time.sleep(pause)


def timed(work: Callable[..., object], *args: str) -> float:
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def peak_megabytes(process: subprocess.Popen[bytes]) -> str:
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return f"{int(kilobytes) * 1024 / 1e6:.0f} MB"


def one(b: Bench) -> Rows:
    seconds = [timed(b.poda, "run", b.study(1), f"--out=out{i}") for i in range(15)]
    yield "`poda run` on one tiny cell, start to report, median of 15", f"{1000 * statistics.median(seconds):.0f} ms"


def tiny(b: Bench) -> Rows:
    cells, ours, theirs = 100_000, [], []
    b.coordinator()
    b.workers(2)
    for i in range(3):
        ours.append(cells / timed(b.poda, "run", b.study(cells), b.join, f"--seed={i}", f"--out=out{i}"))
        for processes in "12":  # two wait for each other's lock, so one may be faster
            journal = [sys.executable, str(Path(__file__).with_name("journal.py")), f"{b.dir}/{i}-{processes}", processes]
            theirs.append(float(subprocess.check_output(journal)))
    yield f"{cells:,} tiny cells on two worker processes, from the command to the report, best of 3", f"{max(ours):,.0f}/s"
    yield "Optuna's journal storage, 1,000 empty trials, best of 3 on one process and 3 on two", f"{max(theirs):,.0f}/s"
    yield "poda over Optuna", f"{max(ours) / max(theirs):.1f}×"


def speedup(b: Bench) -> Rows:
    # The study's longest pruning paths take one core over a second each, which weighs less in a larger one.
    text = b.poda("studies", "silvestre2006-gaussian")
    for replicates, repeats in (7, 3), (35, 1):
        (b.dir / "study.yaml").write_text(text.replace("replicates: 7", f"replicates: {replicates}"))
        b.poda("scale", "study.yaml", "--workers=1,2", f"--repeats={repeats}", "--out=out")
        single, double = csv.DictReader((b.dir / "out/tables/scale.csv").read_text().splitlines())
        times = f"{float(single['Seconds']):.2f} s, {float(double['Seconds']):.2f} s: {float(double['Speed-up']):.2f}×"
        yield f"The Gaussian study, {replicates} replicates, on one and on two one-job workers, median of {repeats}", times


def failover(b: Bench) -> Rows:
    coordinators = [b.coordinator(i) for i in range(3)]
    b.workers(2)
    text = "datasets: [{generate: gaussian-1}]\ntraining: {algorithm: rprop}\n"
    b.poda("run", b.study(100_000, text, "unit-magnitude"), b.join, "--detach")
    wait(lambda: b.status("study")["done"] > 0)
    gaps, lost = [], 0
    for _ in range(3):
        [leader] = [c["id"] for c in b.status()["coordinators"] if c["leader"]]
        [i] = [i for i in range(3) if leader in (b.dir / f"state{i}/store.json").read_text()]
        before, start = b.status("study")["done"], time.perf_counter()
        coordinators[i].kill()
        after = b.status("study")["done"]
        while b.status("study")["done"] == after:
            time.sleep(0.05)
        gaps.append(time.perf_counter() - start)
        lost += max(0, before - after)
        coordinators[i] = b.coordinator(i)
        wait(lambda: all(c["reachable"] for c in b.status()["coordinators"]), 0.2)
    yield "Three coordinators: from `kill -9` of the leader to the next recorded cell", ", ".join(f"{g:.1f} s" for g in gaps)
    yield "Recorded cells lost by those kills", str(lost)


def simulated(b: Bench) -> Rows:
    workers, seconds_each, methods = 1000, 20, "control, random, unit-magnitude, saliency"
    coordinator = b.coordinator()
    b.start(WORK / "simulate", b.join, f"--workers={workers}")
    wait(lambda: len(b.status()["workers"]) == workers, 0.5)
    b.poda("run", b.study(workers * seconds_each // 4, methods=methods), b.join, "--detach")
    busy = f"{seconds_each / b.follow():.1%} busy; coordinator {peak_megabytes(coordinator)}"
    yield f"{workers:,} simulated workers, {seconds_each} one-second cells each, three methods per control", busy


def million(b: Bench) -> Rows:
    cells, marks = 1_000_000, []
    coordinator = b.coordinator()
    b.workers(2)
    b.poda("run", b.study(cells), b.join, "--detach")
    for fifth in range(6):
        while (done := b.status("study")["done"]) < fifth * cells // 5:
            time.sleep(0.25)
        marks.append((done, time.perf_counter()))
    rates = [(n - m) / (t - s) for (m, s), (n, t) in pairwise(marks)]
    yield f"{cells:,} tiny cells on two worker processes, thousands a second in each fifth", ", ".join(f"{r / 1000:.0f}" for r in rates)
    yield "Fetching them, to the report", f"{timed(b.poda, 'results', 'study', b.join, '--out=out'):.1f} s"
    yield "The coordinator's peak memory", peak_megabytes(coordinator)
    coordinator.kill()
    coordinator.wait()
    start = time.perf_counter()
    b.coordinator()
    kept = b.status("study")["done"]
    yield f"From its restart after `kill -9` until it reports {kept:,} cells", f"{time.perf_counter() - start:.1f} s"


def dataset(b: Bench) -> Rows:
    rng = random.Random(1)
    block = "".join(",".join(rng.choices("0123456789", k=100)) + f",{'ab'[i % 2]}\n" for i in range(10_000))
    with (b.dir / "large.csv").open("w") as file:
        file.writelines([block] * 250)
    coordinator = b.coordinator()
    b.workers(1)
    text = "datasets: [{file: large.csv, label: last, header: no}]\nsplit: {separate_repeats: true}\n"
    seconds = timed(b.poda, "run", b.study(1, text + TINY.split("\n", 1)[1]), b.join, "--out=out")
    size = max(blob.stat().st_size for blob in (b.dir / "state0/blobs").iterdir())
    yield f"A {size / 1e9:.2f} GB dataset: read, uploaded, sent to a worker and trained on for an epoch", f"{seconds:.1f} s"
    yield "The coordinator's peak memory meanwhile", peak_megabytes(coordinator)


PARTS = {part.__name__: part for part in (one, tiny, speedup, failover, simulated, million, dataset)}
print("\n| Cluster | Measured |\n|---|--:|")
for name in sys.argv[2:] or PARTS:
    with Bench() as bench:
        for row in PARTS[name](bench):
            print("|", " | ".join(row), "|", flush=True)
