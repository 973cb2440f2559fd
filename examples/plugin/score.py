"""A poda plugin: a neuron matters by how much the signal that it sends on varies."""

import json
import math
import statistics
import sys
from collections.abc import Callable
from itertools import pairwise

ACTIVATIONS: dict[str, Callable[[float], float]] = {
    "tanh": math.tanh,
    "logistic": lambda s: (1 + math.tanh(s / 2)) / 2,
    "relu": lambda s: max(s, 0),
    "linear": lambda s: s,
}

for line in sys.stdin:
    request = json.loads(line)
    if "data" in request:  # sent only when the rows change
        inputs = request["data"]["train"]["x"][:200]
    rows, layers, scores = inputs, request["layers"], []
    for layer, following in pairwise(layers):
        g = ACTIVATIONS[layer["activation"]]
        rows = [[g(sum(w * x for w, x in zip(unit, row + [1]))) for unit in layer["weights"]] for row in rows]
        for j, outputs in enumerate(zip(*rows)):
            scores.append(statistics.pstdev(outputs) * math.hypot(*(unit[j] for unit in following["weights"])))
    print(json.dumps({"id": request["id"], "scores": scores}), flush=True)
