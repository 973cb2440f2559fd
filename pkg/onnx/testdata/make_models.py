"""Writes small models and what onnxruntime answers for them into a folder.

    python make_models.py sklearn FOLDER    the tests run this
    python make_models.py torch torch       its files are committed, as PyTorch is large

NAME.csv holds raw rows, then the label or the last quantity that NAME.onnx gives.
"""

import csv
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

rng = np.random.default_rng(1)
X = (rng.normal(size=(120, 4)) * [1, 30, 0.01, 2] + [0, 500, 1, -3]).astype(np.float32)
Z = (X - X.mean(axis=0)) / X.std(axis=0)
CLASS = Z[:, :3].argmax(axis=1)


def record(path: Path, rows: Any, answer: Any) -> None:
    session = onnxruntime.InferenceSession(path)
    graph_input = session.get_inputs()[0]
    outputs = [session.run(None, {graph_input.name: row[None]})[0] for row in rows]
    with path.with_suffix(".csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([*row.ravel(), answer(out.ravel())] for row, out in zip(rows, outputs, strict=True))


def sklearn_models(folder: Path) -> None:
    from skl2onnx import to_onnx
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import (
        MinMaxScaler,
        Normalizer,
        RobustScaler,
        StandardScaler,
    )

    def net(activation: str, kind: Any = MLPClassifier) -> Any:
        return kind(hidden_layer_sizes=(6, 5), activation=activation, solver="lbfgs", max_iter=30, random_state=1)

    def save(name: str, model: Any, x: Any, y: Any, **options: bool) -> None:
        path = folder / f"{name}.onnx"
        path.write_bytes(to_onnx(model.fit(x, y), x[:1], options=options or None).SerializeToString())
        record(path, x, lambda out: out[-1])

    save("plain", net("relu"), Z, np.array([0, 2, 7])[CLASS])
    save("scaled", make_pipeline(StandardScaler(), net("tanh")), X, np.array(["b", "a", "C"])[CLASS], zipmap=False)
    save("binary", make_pipeline(MinMaxScaler(), net("logistic")), X, np.where(Z[:, 0] > 0, "yes", "no"))
    save("binary-plain", net("identity"), Z, np.where(Z[:, 0] > 0, 1, -1), zipmap=False)
    twice_scaled = make_pipeline(RobustScaler(), StandardScaler(), net("relu"))
    save("double", twice_scaled, X.astype(np.float64), CLASS, zipmap=False)
    save("quantity", make_pipeline(StandardScaler(), net("relu", MLPRegressor)), X, 3 * Z[:, 0] + Z[:, 1] ** 2)
    save("quantities", net("tanh", MLPRegressor), Z, Z[:, :2] * Z[:, 2:])
    save("refused-Normalizer", make_pipeline(Normalizer(), net("relu")), X, CLASS)
    save("refused-Binarizer", net("relu"), Z, Z > 0, zipmap=False)


def torch_models(folder: Path) -> None:
    import torch
    from torch import nn

    class View(nn.Module):  # type: ignore[misc]
        def forward(self, x: Any) -> Any:
            return x.view(x.size(0), -1)

    def save(name: str, layers: list[Any], answer: Any, shape: tuple[int, ...] = (4,), **options: Any) -> None:
        model, rows = nn.Sequential(*layers), Z[:40].round(2).reshape(-1, *shape)
        for parameter in model.parameters():
            nn.init.normal_(parameter)
        model(torch.tensor(rows))  # moves the statistics of batch normalization
        path = folder / f"{name}.onnx"
        torch.onnx.export(model.eval(), (torch.tensor(rows[:1]),), path, input_names=["x"], **options)
        file = onnx.load(path, load_external_data=False)
        for node in file.graph.node:
            del node.metadata_props[:]  # stack traces, with the paths of this machine
        path.write_bytes(file.SerializeToString())
        record(path, rows, answer)

    def deep() -> list[Any]:
        first = [nn.Linear(4, 20), nn.BatchNorm1d(20), nn.ReLU(), nn.Dropout()]
        return [*first, nn.Linear(20, 5, bias=False), nn.Tanh(), nn.Linear(5, 3)]

    torch.manual_seed(1)
    rows_vary = {"dynamo": False, "dynamic_axes": {"x": {0: "rows"}}}
    save("logits", [nn.Flatten(), *deep()], np.argmax, (2, 2))
    save("legacy", [View(), *deep(), nn.LogSoftmax(1)], np.argmax, (2, 2), **rows_vary)
    save("binary", [nn.Linear(4, 3), nn.Tanh(), nn.Linear(3, 1), nn.Sigmoid()], lambda p: int(p[0] > 0.5))
    save("quantity", [nn.Linear(4, 3), nn.Sigmoid(), nn.Linear(3, 1), nn.Flatten(0)], np.max, dynamo=False)
    save("refused-Gelu", [nn.Linear(4, 3), nn.GELU(), nn.Linear(3, 2)], np.argmax)


warnings.simplefilter("ignore")
{"sklearn": sklearn_models, "torch": torch_models}[sys.argv[1]](Path(sys.argv[2]))
