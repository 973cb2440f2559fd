"""Times one pruning step of every method. PyTorch computes only the scores, from cached outputs where it can."""

import re
import subprocess
import sys
from functools import partial
from typing import Any

import gobench
import torch
from torch.nn.functional import cross_entropy

# The nets and rows of BenchmarkCut.
ROWS = {"16-16-10": 2000, "784-256-10": 5000, "64-128-64-10": 5000}
PEER_SHAPES = ["16-16-10", "784-256-10"]


def brute_force(net: Any, x: Any, labels: Any) -> Any:
    with torch.no_grad():
        z = net[:2](x)
        sums, by_unit, weights = net[2](z).T.contiguous(), z.T.contiguous(), net[2].weight.T
        return [cross_entropy(torch.addr(sums, v, unit, alpha=-1)[None], labels[None]) for v, unit in zip(weights, by_unit, strict=True)]


def taylor(net: Any, x: Any, labels: Any) -> Any:
    with torch.no_grad():
        z = net[:2](x)
    (gradient,) = torch.autograd.grad(cross_entropy(net[2](z.requires_grad_()), labels), z)
    return (z.detach() * gradient).abs().sum(0)


def magnitude(net: Any, _x: Any, _labels: Any) -> Any:
    weights = torch.nn.utils.parameters_to_vector(net.parameters()).detach()
    return weights.index_fill(0, weights.abs().topk(len(weights) // 10, largest=False, sorted=False).indices, 0)


def with_ones(rows: Any) -> Any:
    return torch.nn.functional.pad(rows, (0, 1), value=1)


def inverse(matrix: Any) -> Any:
    return torch.cholesky_inverse(torch.linalg.cholesky(matrix + torch.eye(len(matrix))))


def weighted_least_squares(net: Any, x: Any, _labels: Any) -> Any:
    with torch.no_grad():
        z = net[:2](x)
        y, z = net[2](z).softmax(1).double(), with_ones(z).double()
        costs = (v**2 / inverse((z.T * q) @ z).diagonal()[:-1] for v, q in zip(net[2].weight, (y * (1 - y)).T, strict=True))
        return sum(costs)


def obs(net: Any, x: Any, _labels: Any) -> Any:
    with torch.no_grad():
        z = net[:2](x)
        y = net[2](z).softmax(1)
        root = y.sqrt()[:, :, None] * (torch.eye(y.shape[1]) - y[:, None, :])  # root′root = diag(y) − yy′
        hidden = (root @ net[2].weight) * (1 - z * z)[:, None, :]
        parts = [(delta[..., None] * with_ones(rows)[:, None, None, :]).flatten(2) for delta, rows in ((hidden, x), (root, z))]
        jacobian = torch.cat(parts, 2).flatten(0, 1)
        return inverse((jacobian.T @ jacobian).double()).diagonal()


PEERS = {"brute-force": brute_force, "taylor": taylor, "magnitude": magnitude, "weighted-least-squares": weighted_least_squares, "obs": obs}


def time_peer(method: str, shape: str) -> float:
    """Return PyTorch's milliseconds."""
    inputs, hidden, outputs = map(int, shape.split("-"))
    net = torch.nn.Sequential(torch.nn.Linear(inputs, hidden), torch.nn.Tanh(), torch.nn.Linear(hidden, outputs))
    x, labels = torch.randn(ROWS[shape], inputs), torch.randint(outputs, (ROWS[shape],))
    return 1e3 * gobench.seconds(partial(PEERS[method], net, x, labels), 5)


def time_poda(benchmark: str, count: int) -> dict[tuple[str, ...], float]:
    """Return the best milliseconds of each case of a benchmark, by the parts of its name."""
    command = [sys.argv[1], "-test.run=^$", f"-test.bench=^{benchmark}$", "-test.benchtime=10ms", f"-test.count={count}", "-test.cpu=1"]
    times: dict[tuple[str, ...], float] = {}
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    for name, nanoseconds in re.findall(r"/(\S+)\s+\d+\s+([\d.]+) ns/op", output):
        case = tuple(name.split("/"))
        times[case] = min(times.get(case, float("inf")), float(nanoseconds) / 1e6)
    return times


torch.set_num_threads(1)
cuts = time_poda("BenchmarkCut", 3)
print("One step without retraining: ms (PyTorch's, and times poda's)\n")
print("| Method | " + " | ".join(f"{shape}, {rows:,} rows" for shape, rows in ROWS.items()) + " |\n|---|--:|--:|--:|")
for method in sorted({method for _, method in cuts}):
    cells = []
    for shape in ROWS:
        ours = cuts.get((shape, method))
        cells.append("refused" if ours is None else f"{ours:,.3f}")
        if ours and method in PEERS and shape in PEER_SHAPES:
            peer = time_peer(method, shape)
            cells[-1] += f" ({peer:,.3f}, {peer / ours:.1f}×)"
    print(f"| {method} | {' | '.join(cells)} |", flush=True)

print("\nOBS from 1,033 weights to a tenth, on 5,000 rows\n\n| Schedule | Seconds |\n|---|--:|")
for (schedule,), milliseconds in time_poda("BenchmarkOBSPath", 1).items():
    print(f"| {schedule} | {milliseconds / 1e3:.2f} |")
