"""Runs each NAME.onnx on NAME.csv in onnxruntime, and writes NAME.out as driver.c would."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return float("nan")


def run(path: Path) -> None:
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    names = json.loads(session.get_modelmeta().custom_metadata_map["features"])
    with path.with_suffix(".csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    first, *texts = session.get_inputs()
    assert (first.type, first.shape) == ("tensor(float)", ["rows", len(names)])
    feed = {first.name: np.array([[number(row[name]) for name in names] for row in rows], np.float32)}
    for text in texts:
        name = text.name if text.name in names else text.name.rpartition("_")[0]
        feed[text.name] = np.array([row[name] for row in rows], object)
    outputs = session.run(None, feed)
    labels = outputs[0] if len(outputs) == 2 else [""] * len(rows)
    answers = (f"{label}\x1f{values[-1]}\x1e" for label, values in zip(labels, outputs[-1], strict=True))
    path.with_suffix(".out").write_bytes("".join(answers).encode())
    print(path.stem, len(session.get_inputs()), session.get_outputs()[0].type)


for argument in sys.argv[1:]:
    run(Path(argument))
