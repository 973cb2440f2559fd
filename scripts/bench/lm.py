"""Times a Levenberg-Marquardt iteration beside OpenBLAS's dense J'J, and the matrix product beside the core's peak."""

import subprocess
import sys
from functools import partial
from statistics import geometric_mean

import gobench
import numpy as np
from scipy.linalg import blas
from threadpoolctl import threadpool_info

TRAIN, KERNEL, PEAK = sys.argv[1:]
rng = np.random.default_rng(0)


def compare(shape: tuple[int, int, int], rows: int, poda: float) -> float:
    """Print a row of the table, and return how many times faster poda is."""
    weights = (shape[0] + 1) * shape[1] + (shape[1] + 1) * shape[2]
    jacobian = rng.random((rows * shape[2], weights))
    layouts = partial(blas.dsyrk, 1.0, jacobian.T), partial(blas.dsyrk, 1.0, jacobian.reshape(weights, -1).T, trans=1)
    dense = 1e3 * min(gobench.seconds(product, 2) for product in layouts)
    print(f"| {gobench.name(shape)} | {rows:,} | {poda:.2f} | {dense:.2f} | {dense / poda:.1f}× |", flush=True)
    return dense / poda


def iterations() -> None:
    """Print the table of iterations."""
    library = next(info for info in threadpool_info() if info["user_api"] == "blas")
    print(f"\nLevenberg-Marquardt, ms: pendigits, then shapes drawn with SEED={gobench.SEED}\n")
    print(f"| Shape | Rows | poda, whole iteration | dsyrk alone ({library['internal_api']}) | Ratio |")
    print("|---|--:|--:|--:|--:|")
    for hidden in 13, 26:
        compare((16, hidden, 10), 6155, min(gobench.measure(TRAIN, f"Pendigits/{hidden}", "ms/epoch")))
    ratios = []
    for shape in gobench.draw_shapes(5, 32, 24, 12):
        flags = f"-batch.shape={gobench.name(shape)}", "-batch.rows=4096"
        ratios.append(compare(shape, 4096, min(gobench.measure(TRAIN, "^BenchmarkEpoch$/levenberg", "ms/epoch", *flags))))
    print(f"| Drawn, geometric mean | | | | {geometric_mean(ratios):.1f}× |")


def products() -> None:
    """Print the table of matrix products."""
    peak = float(subprocess.run([PEAK], check=True, capture_output=True).stdout)
    print(f"\nMatrix product in float32, GFLOP/s; the core's peak is {peak:.0f}\n")
    print("| M × N × K | poda | Share of peak | sgemm |\n|---|--:|--:|--:|")
    drawn = np.random.default_rng(gobench.SEED).integers(300, 2000, (3, 3)).tolist()
    for m, n, k in [(1024, 1024, 1024), (2048, 2048, 2048), *drawn, (256, 32, 785), (35, 64, 22), (3, 64, 36)]:
        poda = max(gobench.measure(KERNEL, "^BenchmarkProduct$", "GFLOP/s", f"-product.shape={m}x{n}x{k}"))
        a, b = rng.random((m, k), np.float32), rng.random((k, n), np.float32)
        peer = 2e-9 * m * n * k / gobench.seconds(partial(np.matmul, a, b), 5)
        shown = f"{peer:.0f}" if m * n * k > 10**6 else ""  # below that, Python's own time would count
        print(f"| {m} × {n} × {k} | {poda:.0f} | {poda / peak:.0%} | {shown} |", flush=True)


iterations()
products()
