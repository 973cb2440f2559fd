"""Times online back-propagation in poda, FANN and JAX: logistic units, squared error, float32."""

import platform
import subprocess
import sys
from statistics import geometric_mean
from typing import Any

import gobench
import jax
import jax.numpy as jnp
import numpy as np

ROWS, NETS, RATE = 2250, 32, 0.1
SHAPES = [(2, 4, 2), (2, 16, 2), (2, 33, 2), (21, 9, 3), (21, 35, 3), (16, 13, 10), (256, 83, 10)]
Shape = tuple[int, int, int]
TESTS, FANN, PEAK = sys.argv[1:]
NARROW_PATH = "avx2" if platform.machine() == "x86_64" else ""
rng = np.random.default_rng(0)


def printed(*command: str) -> float:
    """Return the number that a program prints."""
    return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def time_jax(shape: Shape) -> float:
    """Return ns per row and net for the faster of one compiled scan and 16 under vmap."""

    def loss(w: Any, x: Any, target: Any) -> Any:
        y = jax.nn.sigmoid(jax.nn.sigmoid(x @ w[0] + w[1]) @ w[2] + w[3])
        return jnp.sum((y - target) ** 2) / 2

    def step(w: Any, row: Any) -> Any:
        return jax.tree.map(lambda w, g: w - RATE * g, w, jax.grad(loss)(w, *row)), None

    def epoch(w: Any, rows: Any) -> Any:
        return jax.lax.scan(step, w, rows)[0]

    def best(function: Any, nets: tuple[int, ...]) -> float:
        sizes = [shape[:2], shape[1:2], shape[1:], shape[2:]]
        w = [jnp.asarray(rng.uniform(-0.1, 0.1, nets + size), jnp.float32) for size in sizes]
        compiled = jax.jit(function)
        return gobench.seconds(lambda: jax.block_until_ready(compiled(w, rows))) * 1e9 / ROWS

    rows = tuple(jnp.asarray(rng.random((ROWS, width)), jnp.float32) for width in (shape[0], shape[2]))
    return min(best(epoch, ()), best(jax.vmap(epoch, (0, None)), (16,)) / 16)


def time_poda(shape: Shape, nets: int, path: str, guess: float) -> float:
    """Return ns per row and net, for trainings of about 0.2 s and at least 10 epochs."""
    epochs = max(10, round(2e8 / (guess * ROWS * nets)))
    flags = [f"-batch.shape={gobench.name(shape)}", f"-batch.rows={ROWS}", f"-online.nets={nets}"]
    flags += [f"-online.path={path}", f"-test.benchtime={epochs}x", "-test.count=2"]
    return min(gobench.measure(TESTS, "^BenchmarkOnline$/^plain$", "ns/row", *flags))


def table(title: str, shapes: list[Shape], peak: float) -> None:
    """Print a row for each shape, and the means of the ratios."""
    print(f"\n{title}\n\n| Shape | FANN | JAX | poda, 1 net | {NETS} nets | {NETS} nets, AVX2 ", end="")
    print(f"| {NETS} nets against the faster peer | Share of peak |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for shape in shapes:
        fann, compiled = printed(FANN, gobench.name(shape)), time_jax(shape)
        alone = time_poda(shape, 1, "", max(40, fann / 20))
        times = [alone, time_poda(shape, NETS, "", fann / 30), time_poda(shape, NETS, NARROW_PATH, fann / 20)]
        ratios.append([fann / time for time in times] + [min(fann, compiled) / times[1]])
        # Each weight is used and updated; those to the outputs also carry the deltas back.
        flops = 2 * (2 * (shape[0] + 1) * shape[1] + 3 * (shape[1] + 1) * shape[2])
        cells = " | ".join(f"{time:,.1f} ({fann / time:.1f}×)" for time in times)
        print(f"| {gobench.name(shape)} | {fann:,.0f} | {compiled:,.0f} | {cells} ", end="")
        print(f"| {ratios[-1][-1]:.1f}× | {flops / times[1] / peak:.0%} |", flush=True)
    means = " | ".join(f"{geometric_mean(column):.1f}×" for column in zip(*ratios, strict=True))
    print(f"| Geometric mean | | | {means} | |")


core = printed(PEAK)
table(f"Online back-propagation: ns per row and net, and times FANN's speed. Peak: {core:.0f} GFLOP/s", SHAPES, core)
table(f"Shapes drawn with SEED={gobench.SEED}", gobench.draw_shapes(5, 256, 128, 26), core)
