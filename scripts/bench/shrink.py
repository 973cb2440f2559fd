"""Compares `poda shrink` with a sweep of scikit-learn MLPClassifier widths.

Both sides read the same training and test files. scikit-learn's results do not
depend on poda, so they are kept in the cache folder and computed once.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

WIDTHS = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64]
SWEEP_EPOCHS = 500  # the default 200 leaves narrow nets far from trained


@dataclass(frozen=True)
class Source:
    """A UCI set: one file to split or two given ones. Columns count from 0."""

    files: tuple[str, ...]
    label: int
    drop: tuple[int, ...] = ()
    seeds: int = 5


SOURCES = {
    "iris": Source(("iris.data",), 4),
    "wine": Source(("wine.data",), 0),
    "glass": Source(("glass.data",), 10, (0,)),
    "ecoli": Source(("ecoli.data",), 8, (0,)),
    "bupa": Source(("bupa.data",), 6),
    "monks3": Source(("monks-3.train", "monks-3.test"), 0, (7,)),
    "thyroid": Source(("ann-train.data", "ann-test.data"), 21, seeds=3),
    "semeion": Source(("semeion.data",), 256, tuple(range(257, 266)), seeds=3),
    "optdigits": Source(("optdigits.tra", "optdigits.tes"), 64, seeds=3),
    "pendigits": Source(("pendigits.tra", "pendigits.tes"), 16, seeds=3),
    "letter": Source(("letter-recognition.data",), 0, seeds=2),
}


@dataclass(frozen=True)
class Fit:
    """One trained model's size, test error in percent and CPU time."""

    weights: int
    error: float
    seconds: float


def read(name: str, file: str) -> pd.DataFrame:
    source = SOURCES[name]
    path = Path(os.environ["PODA_DATA"], "uci", name, file)
    raw = pd.DataFrame(line.replace(",", " ").split() for line in path.read_text().strip().splitlines())
    table = raw.drop(columns=[source.label, *source.drop]).astype(float).add_prefix("x")
    if name == "semeion":  # its label is ten one-hot columns
        return table.copy().assign(y=raw.iloc[:, source.label :].astype(int).to_numpy().argmax(axis=1))
    return table.assign(y=raw[source.label])


def write_split(name: str, seed: int, folder: Path) -> None:
    parts = [read(name, file) for file in SOURCES[name].files]
    if len(parts) == 1:
        parts = train_test_split(parts[0], test_size=0.25, random_state=seed, stratify=parts[0]["y"])
    folder.mkdir(parents=True, exist_ok=True)
    for part, file in zip(parts, ["train.csv", "test.csv"], strict=True):
        part.to_csv(folder / file, index=False)


def fit(net: MLPClassifier, folder: Path) -> Fit:
    train, test = pd.read_csv(folder / "train.csv"), pd.read_csv(folder / "test.csv")
    train_labels, test_labels = train.pop("y"), test.pop("y")
    start = time.process_time()
    scaler = StandardScaler().fit(train)
    net.fit(scaler.transform(train), train_labels)
    error = 100 * (1 - net.score(scaler.transform(test), test_labels))
    weights = sum(np.count_nonzero(w) for w in net.coefs_ + net.intercepts_)
    return Fit(int(weights), error, time.process_time() - start)


def peer(folder: Path, seed: int) -> tuple[Fit, list[Fit]]:
    """Returns scikit-learn's default net and its sweep."""
    cached = folder / "sklearn.json"
    if not cached.exists():
        nets = [MLPClassifier(random_state=seed)]
        nets += [MLPClassifier((width,), max_iter=SWEEP_EPOCHS, random_state=seed) for width in WIDTHS]
        cached.write_text(json.dumps([vars(fit(net, folder)) for net in nets]))
    default, *sweep = (Fit(**fields) for fields in json.loads(cached.read_text()))
    return default, sweep


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def shrink(folder: Path, seed: int) -> tuple[Fit, float]:
    """Returns poda's answer and its reference's test error."""
    with tempfile.TemporaryDirectory() as out:
        command = [os.environ.get("PODA", "poda"), "shrink", "train.csv", "--test", "test.csv", "--label", "y"]
        command += ["--task", "classification", "--seed", str(seed), "--out", out]
        start = child_seconds()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        seconds = child_seconds() - start
        summary = json.loads(Path(out, "summary.json").read_text())
    return Fit(summary["weights"], summary["test_error"], seconds), summary["control_test_error"]


def compare(folder: Path, seed: int) -> dict[str, float]:
    default, sweep = peer(folder, seed)
    ours, reference_error = shrink(folder, seed)
    # If no width is as accurate, the widest stands in, which understates the ratio.
    rival = next((f for f in sweep if f.error <= ours.error + 0.5), sweep[-1])
    return {
        "poda weights": ours.weights,
        "sweep weights": rival.weights,
        "times fewer": rival.weights / ours.weights,
        "poda error": ours.error,
        "reference error": reference_error,
        "default net error": default.error,
        "poda CPU s": ours.seconds,
        "sweep CPU s": sum(f.seconds for f in sweep),
    }


def average(rows: list[dict[str, float]]) -> dict[str, float]:
    """Takes geometric means of sizes and plain means of the rest."""
    table = pd.DataFrame(rows)
    sizes = ["poda weights", "sweep weights", "times fewer"]
    return {c: float(np.exp(np.log(table[c]).mean()) if c in sizes else table[c].mean()) for c in table}


def print_table(rows: dict[str, dict[str, float]]) -> None:
    columns = list(next(iter(rows.values())))
    print("| data |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name, row in rows.items():
        print(f"| {name} |", " | ".join(f"{v:.{0 if 'weights' in c else 2}f}" for c, v in row.items()), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--all", action="store_true", help="every data set and seed")
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    rows = {}
    for name in SOURCES if args.all else [name for name in SOURCES if name != "letter"]:
        runs = []
        for seed in range(1, SOURCES[name].seeds + 1) if args.all else [1]:
            folder = args.cache / f"{name}-{seed}"
            write_split(name, seed, folder)
            runs.append(compare(folder, seed))
        rows[name] = average(runs)
    print_table(rows | {"mean": average(list(rows.values()))})


if __name__ == "__main__":
    main()
