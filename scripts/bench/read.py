"""Times `poda inspect` beside pandas on generated files, and prints a Markdown table.

poda's time is its whole process, which also types, screens, hashes and summarises the data.
pandas' time is the one call, without starting Python or importing it.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

PANDAS = """
import sys, time, pandas, openpyxl
path = sys.argv[1]
start, cpu = time.perf_counter(), time.process_time()
frame = pandas.{call}
print(len(frame), time.perf_counter() - start, time.process_time() - cpu)
"""


@dataclass
class Case:
    """A file to read."""

    title: str
    name: str
    rows: int
    columns: int
    call: str = "read_csv(path)"


CASES = [
    Case("CSV, numbers", "small.csv", 100_000, 50),
    Case("CSV, numbers", "large.csv", 1_000_000, 50),
    Case("CSV, decimal commas", "commas.csv", 200_000, 50, "read_csv(path, sep=';', decimal=',')"),
    Case("CSV, a third categories, gaps", "mixed.csv", 500_000, 18),
    Case("CSV, gzipped", "packed.csv.gz", 100_000, 50),
    Case("xlsx", "book.xlsx", 10_000, 20, "read_excel(path)"),
]


def write(case: Case, path: Path) -> None:
    """Writes the case's file, with a label after its columns."""
    import gzip

    import numpy as np
    import openpyxl

    rng = np.random.default_rng()
    numbers = np.array([f"{v:.6g}" for v in rng.normal(size=200_000) * 10.0 ** rng.integers(0, 3, 200_000)], dtype=object)
    levels = np.array(["north", "south", "east", "west", '"far, far away"'], dtype=object)
    names = [f"x{j}" for j in range(case.columns)] + ["class"]

    def block(rows: int) -> list[list[str]]:
        cells = numbers[rng.integers(len(numbers), size=(rows, case.columns + 1))]
        if case.name == "mixed.csv":
            cells[:, ::3] = levels[rng.integers(len(levels), size=cells[:, ::3].shape)]
            cells[rng.random(cells.shape) < 0.02] = ""
        cells[:, -1] = levels[rng.integers(3, size=rows)]
        table: list[list[str]] = cells.tolist()
        return table

    if path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(names)
        for row in block(case.rows):
            sheet.append([*map(float, row[:-1]), row[-1]])
        book.save(path)
        return
    with gzip.open(path, "wt", compresslevel=1) if path.suffix == ".gz" else path.open("w") as out:
        for i in range(case.rows // 10_000):
            text = "".join(",".join(row) + "\n" for row in [names][i:] + block(10_000))
            out.write(text.replace(",", ";").replace(".", ",") if case.name == "commas.csv" else text)


def run(command: list[str]) -> tuple[str, float, float, float]:
    """Returns a command's output, seconds, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return output, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def main() -> None:
    """Runs every case twice for each reader, and keeps the faster run."""
    poda, folder = sys.argv[1], Path(sys.argv[2])
    print("| File | Rows × columns | poda s (CPU) | pandas s (CPU) | Speed-up | poda MB | pandas MB | float32 matrix MB |")
    print("|---|---|---|---|---|---|---|---|")
    for case in CASES:
        path = folder / case.name
        # A child inherits its parent's peak memory, so the parent stays small.
        writer = multiprocessing.Process(target=write, args=(case, path))
        writer.start()
        writer.join()
        ours, theirs = [], []
        for _ in range(2):
            output, seconds, cpu, memory = run([poda, "inspect", str(path), "--json"])
            assert json.loads(output)["rows"] == case.rows
            ours.append((seconds, cpu, memory))
            output, _, _, memory = run([sys.executable, "-c", PANDAS.format(call=case.call), str(path)])
            rows, seconds, cpu = map(float, output.split())
            assert rows == case.rows
            theirs.append((seconds, cpu, memory))
        a, b = min(ours), min(theirs)
        print(
            f"| {case.title} | {case.rows:,} × {case.columns} | {a[0]:.2f} ({a[1]:.2f}) | {b[0]:.2f} ({b[1]:.2f}) "
            f"| {b[0] / a[0]:.1f} | {a[2]:.0f} | {b[2]:.0f} | {case.rows * case.columns * 4 / 1e6:.0f} |",
            flush=True,
        )
        path.unlink()


if __name__ == "__main__":
    main()
