"""Times `poda predict` and pandas with scikit-learn: the same net, from a CSV file to a CSV file."""

import json
import os
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPClassifier

ROWS = 1_000_000
RUNS = 3


def twin(model_file: Path) -> Callable[[pd.DataFrame], pd.Series]:
    """Returns scikit-learn's predictor for a poda model of numbers, with one hidden layer."""
    model = json.loads(model_file.read_text())
    columns = pd.DataFrame(c for c in model["encoder"]["columns"] if c["kind"] == "number")
    offset, scale = (columns[key].fillna(0).to_numpy(np.float32) for key in ("offset", "scale"))
    classes = [int(label) for label in model["encoder"]["classes"]]
    layers = [np.array(layer["units"], np.float32) for layer in model["layers"]]
    net = MLPClassifier((len(layers[0]),), model["layers"][0]["activation"], max_iter=1)
    net.fit(np.zeros((len(classes), len(columns)), np.float32), classes)
    net.coefs_, net.intercepts_ = [w[:, :-1].T.copy() for w in layers], [w[:, -1] for w in layers]
    names = list(columns["name"])
    return lambda rows: pd.Series(net.predict((rows[names].to_numpy(np.float32) - offset) * scale), name="prediction")


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best(work: Callable[[], object]) -> tuple[float, float]:
    """Returns the least wall time and the least CPU time."""
    runs = []
    for _ in range(RUNS):
        wall, cpu = time.perf_counter(), cpu_seconds()
        work()
        runs.append((time.perf_counter() - wall, cpu_seconds() - cpu))
    return min(wall for wall, _ in runs), min(cpu for _, cpu in runs)


def main(poda: str, work: Path) -> None:
    digits = pd.read_csv(Path(os.environ["PODA_DATA"], "uci/pendigits/pendigits.tra"), header=None).add_prefix("x")
    digits.to_csv(work / "digits.csv", index=False)
    shrink = [poda, "shrink", "digits.csv", "--label", "last", "--task", "classification", "--out", "shrunk"]
    subprocess.run(shrink, cwd=work, check=True, capture_output=True)
    model, rows_file, ours, theirs = (work / name for name in ("shrunk/model.json", "rows.csv", "ours", "theirs"))
    predict = twin(model)
    whole = digits.iloc[:, :-1].sample(ROWS, replace=True, random_state=1)

    def run_poda() -> None:
        with ours.open("w") as out:
            subprocess.run([poda, "predict", model, rows_file], stdout=out, check=True)

    print("| 1,000,000 rows of 16 | poda s | CPU s | pandas + scikit-learn s | CPU s | times faster | labels that differ |")
    print("|---" * 7 + "|")
    for name, rows in ("whole numbers", whole), ("decimals", whole + np.random.default_rng(1).normal(size=whole.shape)):
        np.savetxt(rows_file, rows, "%.6g", ",", header=",".join(rows.columns), comments="")
        wall, cpu = best(run_poda)
        peer_wall, peer_cpu = best(lambda: predict(pd.read_csv(rows_file)).to_csv(theirs, index=False))
        differ = (pd.read_csv(ours) != pd.read_csv(theirs)).sum().sum()
        print(f"| {name} | {wall:.2f} | {cpu:.2f} | {peer_wall:.2f} | {peer_cpu:.2f} | {peer_wall / wall:.1f} | {differ} |")


warnings.simplefilter("ignore")
main(sys.argv[1], Path(sys.argv[2]))
