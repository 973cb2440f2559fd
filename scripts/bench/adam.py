"""Times mini-batch Adam in poda, JAX, PyTorch and scikit-learn: tanh, softmax, float32, shuffled batches of 32."""

import sys
import warnings
from statistics import geometric_mean
from typing import Any

import gobench
import jax
import jax.numpy as jnp
import numpy as np
import torch
from sklearn.neural_network import MLPClassifier

ROWS, BATCH, RATE = 4096, 32, 0.001
SHAPES = [(2, 33, 2), (21, 35, 3), (16, 13, 10), (256, 83, 10), (784, 256, 10)]
Shape = tuple[int, int, int]
rng = np.random.default_rng(0)


def time_jax(shape: Shape, x: Any, labels: Any) -> float:
    """Return the seconds of an epoch that is one compiled scan."""

    def loss(w: Any, rows: Any, targets: Any) -> Any:
        sums = jnp.tanh(rows @ w[0] + w[1]) @ w[2] + w[3]
        return -jnp.sum(targets * jax.nn.log_softmax(sums)) / BATCH

    def step(state: Any, batch: Any) -> Any:
        w, m, v, t = state
        g = jax.grad(loss)(w, *batch)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        rate = RATE * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        w = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), w, m, v)
        return (w, m, v, t + 1), None

    epoch = jax.jit(lambda state, x, y, order: jax.lax.scan(step, state, (x[order], y[order]))[0])
    sizes = [shape[:2], shape[1:2], shape[1:], shape[2:]]
    w = [jnp.asarray(rng.normal(size=size) / size[0] ** 0.5, jnp.float32) for size in sizes]
    zeros = jax.tree.map(jnp.zeros_like, w)
    given = (w, zeros, zeros, jnp.float32(1)), jnp.asarray(x), jax.nn.one_hot(labels, shape[2])
    return gobench.seconds(lambda: jax.block_until_ready(epoch(*given, rng.permutation(ROWS).reshape(-1, BATCH))), 15)


def time_torch(shape: Shape, x: Any, labels: Any) -> float:
    """Return the seconds of an epoch with the fused optimiser."""
    net = torch.nn.Sequential(torch.nn.Linear(*shape[:2]), torch.nn.Tanh(), torch.nn.Linear(*shape[1:]))
    optimiser = torch.optim.Adam(net.parameters(), lr=RATE, fused=True)
    rows, targets = torch.from_numpy(x), torch.from_numpy(labels)

    def epoch() -> None:
        order = torch.randperm(ROWS)
        for batch, classes in zip(rows[order].split(BATCH), targets[order].split(BATCH), strict=True):
            optimiser.zero_grad()
            loss: Any = torch.nn.functional.cross_entropy(net(batch), classes)
            loss.backward()
            optimiser.step()

    return gobench.seconds(epoch, 5)


def time_sklearn(shape: Shape, x: Any, labels: Any) -> float:
    """Return the seconds of an epoch, from fits of four."""
    net = MLPClassifier(shape[1:2], "tanh", alpha=0, batch_size=BATCH, learning_rate_init=RATE, max_iter=4)
    with warnings.catch_warnings(action="ignore"):
        return gobench.seconds(lambda: net.fit(x, labels)) / 4


def table(title: str, shapes: list[Shape]) -> None:
    """Print a row for each shape, and the means of the ratios."""
    print(f"\n{title}\n\n| Shape | poda | JAX | PyTorch | scikit-learn |\n|---|--:|--:|--:|--:|")
    ratios = []
    for shape in shapes:
        x = rng.normal(size=(ROWS, shape[0])).astype(np.float32)
        labels = (x @ rng.normal(size=(shape[0], shape[2]))).argmax(1)
        labels[: shape[2]] = range(shape[2])
        flags = f"-batch.shape={gobench.name(shape)}", f"-batch.rows={ROWS}"
        poda = min(gobench.measure(sys.argv[1], "^BenchmarkAdam$", "ns/row", *flags))
        peers = [peer(shape, x, labels) * 1e9 / ROWS for peer in (time_jax, time_torch, time_sklearn)]
        ratios.append([peer / poda for peer in peers])
        cells = " | ".join(f"{peer:,.0f} ({peer / poda:.1f}×)" for peer in peers)
        print(f"| {gobench.name(shape)} | {poda:,.1f} | {cells} |", flush=True)
    means = " | ".join(f"{geometric_mean(column):.1f}×" for column in zip(*ratios, strict=True))
    print(f"| Geometric mean | | {means} |")


torch.set_num_threads(1)
table("Adam, batches of 32: ns per row, and times poda's", SHAPES)
table(f"Shapes drawn with SEED={gobench.SEED}", gobench.draw_shapes(5, 784, 256, 26))
