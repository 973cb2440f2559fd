"""Compares the test error and CPU time of poda's default training with scikit-learn's default MLP, on the same splits."""

import json
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler

PODA, WORK, DATA = sys.argv[1], Path(sys.argv[2]), Path(os.environ["PODA_DATA"])
WIDTHS = 32, 100
rng = np.random.RandomState(int(os.environ.get("SEED", "1000")))


def columns(table: Any, label: Any, drop: tuple[Any, ...] = ()) -> tuple[Any, Any]:
    """Return the inputs and the labels of a table's distinct rows."""
    table = table.drop(columns=list(drop)).drop_duplicates()
    x = pd.get_dummies(table.drop(columns=label)).astype(float)
    return x.fillna(x.mean()).to_numpy(), table[label].to_numpy()


def uci(file: str, label: int, drop: tuple[int, ...] = (), separator: str = ",") -> tuple[Any, Any]:
    """Read a file without a header."""
    return columns(pd.read_csv(DATA / "uci" / file, sep=separator, header=None, na_values="?"), label, drop)


def split_errors(x: Any, y: Any, regression: bool) -> list[float]:
    """Return the errors of scikit-learn and of poda at each width on one split, and then their seconds."""
    x, test, y, truth = train_test_split(x, y, test_size=0.25, random_state=rng)
    for file, part in ("train.csv", np.c_[x, y]), ("test.csv", np.c_[test, truth]):
        np.savetxt(WORK / file, part, "%.7g", ",")
    scaler, start = StandardScaler().fit(x), time.process_time()
    with warnings.catch_warnings(action="ignore"):
        net = (MLPRegressor if regression else MLPClassifier)(random_state=rng).fit(scaler.transform(x).astype("f4"), y)
    seconds = [time.process_time() - start]
    predicted = net.predict(scaler.transform(test))
    errors = [100 * float(np.sqrt(np.mean((predicted - truth) ** 2)) if regression else np.mean(predicted != truth))]
    task = "regression" if regression else "classification"
    for width in WIDTHS:
        data = {"train": "train.csv", "test": "test.csv", "label": "last", "task": task, "hidden": width}
        study = {"seed": rng.randint(10**6), "replicates": 1, "methods": "control", "datasets": [data]}
        (WORK / "auto.yaml").write_text(json.dumps(study))
        subprocess.run([PODA, "run", "auto.yaml", "--jobs=1", f"--out={study['seed']}"], cwd=WORK, check=True, capture_output=True)
        results = WORK / str(study["seed"])
        errors.append(pd.read_csv(results / "cells.csv").test_error[0] * (100 if regression else 1))
        seconds.append(pd.read_csv(results / "timings.csv").seconds.sum())
    return errors + seconds


def compare(title: str, sets: dict[str, tuple[Any, Any]], regression: bool = False) -> None:
    """Print a row for each set, and the geometric means of the errors."""
    print(f"\n{title}\n\n| Data | scikit-learn | poda, 32 units | poda, 100 | ms: scikit-learn | 32 | 100 |\n|---|" + "--:|" * 6)
    rows = []
    for name, (x, y) in sets.items():
        targets = (y - y.mean()) / y.std() if regression else np.unique(y, return_inverse=True)[1]
        splits = [split_errors(x, targets, regression) for _ in range(8 if len(x) < 1600 else 1)]
        rows.append([fmean(column) for column in zip(*splits, strict=True)])
        print(f"| {name} | " + " | ".join([f"{e:.2f}" for e in rows[-1][:3]] + [f"{1e3 * s:.0f}" for s in rows[-1][3:]]) + " |", flush=True)
    means = [geometric_mean(row[i] + 1 for row in rows) - 1 for i in range(3)]  # the 1 keeps errors near 0 from ruling
    print("| Mean | " + " | ".join(f"{e:.2f}" for e in means) + " | | | |")


heart, sick = datasets.load_svmlight_file(str(DATA / "wild/heart_scale"))
compare("Percent wrong on sets that auto was tuned on, with new splits", {
    "iris": uci("iris/iris.data", 4),
    "wine": uci("wine/wine.data", 0),
    "glass": uci("glass/glass.data", 10, (0,)),
    "ecoli": uci("ecoli/ecoli.data", 8, (0,), r"\s+"),
    "bupa": uci("bupa/bupa.data", 6),
    "thyroid": uci("thyroid/ann-train.data", 21, (), r"\s+"),
    "optdigits": uci("optdigits/optdigits.tra", 64),
    "pendigits": uci("pendigits/pendigits.tra", 16),
    "letter": uci("letter/letter-recognition.data", 0),
})
compare("Percent wrong on other sets", {
    "penguins": columns(pd.read_csv(DATA / "wild/penguins.csv"), "species"),
    "raisin": columns(pd.read_excel(DATA / "wild/Raisin_Dataset.xlsx"), "Class"),
    "maternal health": columns(pd.read_csv(DATA / "wild/maternal-health-risk.csv"), "RiskLevel"),
    "heart": (heart.toarray(), sick),
    "monks3": uci("monks3/monks-3.test", 0, (7,), r"\s+"),
})
compare("RMSE in percent of the target's deviation; auto was tuned on the first two", {
    "airfoil": uci("airfoil/airfoil_self_noise.dat", 5, (), "\t"),
    "auto-mpg": uci("auto-mpg/auto-mpg.data", 0, (8,), r"\s+"),
    "Friedman 2": datasets.make_friedman2(500, noise=100, random_state=rng),
    "Friedman 3": datasets.make_friedman3(500, noise=0.1, random_state=rng),
}, regression=True)
