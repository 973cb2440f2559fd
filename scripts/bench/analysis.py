"""Times poda analyze beside SciPy on the same tables, and poda's reports."""

import functools
import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from gobench import SEED, seconds
from scipy import stats

DRAWS = 99_999
LARGE_SAMPLE = 200


def with_scipy(path: Path) -> float:
    """Run poda's default tests, but for the shifts and, on many blocks, the Bayesian test. Return Friedman's statistic."""
    scores = np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:]
    blocks, methods = scores.shape
    statistic = float(stats.friedmanchisquare(*scores.T).statistic)
    if blocks <= LARGE_SAMPLE:
        # Many times as fast as scipy.stats.permutation_test.
        rng, sums = np.random.default_rng(1), np.zeros((DRAWS, methods))
        for ranks in stats.rankdata(scores, axis=1):
            sums += rng.permuted(np.broadcast_to(ranks, sums.shape), axis=1)
        np.sum(sums**2, axis=1)
        for column in scores.T[1:]:
            differences = np.append(0, column - scores[:, 0])
            walsh = differences[:, None] + differences
            weights = rng.dirichlet(np.append(0.5, np.ones(blocks)), (DRAWS + 1) // 2)
            for region in (walsh < -2, walsh > 2):
                np.einsum("ij,ij->i", weights @ region.astype(float), weights)
    method = "exact" if blocks <= LARGE_SAMPLE else "asymptotic"
    pairs = np.array([scores[:, b] - scores[:, a] for a, b in itertools.combinations(range(methods), 2)])
    stats.wilcoxon(pairs, axis=1, zero_method="pratt", method=method)
    stats.wilcoxon(pairs[: methods - 1] - 1, axis=1, zero_method="pratt", method=method, alternative="less")
    return statistic


def tests(work: Path) -> None:
    """Print the times of the default tests."""
    rng, path = np.random.default_rng(SEED), work / "scores.csv"
    print("| Methods × blocks | poda analyze, whole command | SciPy, without its start | Ratio |\n|---|---:|---:|---:|")
    for methods, blocks in [(8, 7), (5, 20), (20, 20), (20, 100), (3, 300_000)]:
        table = np.column_stack([np.arange(blocks), np.round(rng.normal(10, 1, (blocks, methods)), 2)])
        header = ",".join(["block", "control", *(f"m{j}" for j in range(1, methods))])
        np.savetxt(path, table, fmt="%.10g", delimiter=",", header=header, comments="")
        command = [str(work / "poda"), "analyze", str(path), "--margin", "1"]
        answer = json.loads(subprocess.check_output([*command, "--json"]))
        if not np.isclose(answer["tests"]["friedman.statistic"], with_scipy(path)):
            raise SystemExit("poda and SciPy disagree on Friedman's statistic")
        ours = seconds(functools.partial(subprocess.check_output, command), 2)
        theirs = seconds(functools.partial(with_scipy, path), 1)
        print(f"| {methods} × {blocks:,} | {ours:.3f} s | {theirs:.3f} s | {theirs / ours:.1f} |", flush=True)


def reports(work: Path) -> None:
    """Print the time from a study's table to its files."""
    print("| Study, analysed and drawn | Time |\n|---|---:|")
    for name, title, runs in [
        ("one-cell", "One cell", 10),
        ("paper", "7 datasets × 8 methods × 7 replicates", 2),
        ("20x100x20", "100 datasets × 20 methods × 20 replicates", 1),
        ("million-cells", "2 methods × 500,000 replicates", 1),
    ]:
        command = [str(work / "report.test"), "-test.run=^$", f"-test.bench=Write/{name}", f"-test.benchtime={runs}x"]
        words = subprocess.check_output(command, text=True).split()
        print(f"| {title} | {float(words[words.index('ns/op') - 1]) / 1e9:.3f} s |", flush=True)


if __name__ == "__main__":
    tests(Path(sys.argv[1]))
    print()
    reports(Path(sys.argv[1]))
