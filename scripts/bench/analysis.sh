#!/usr/bin/env bash
# poda analyze beside the same tests in SciPy and NumPy, which PYTHON must have, and whole reports.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/poda" .
go test -c -o "$work" ./pkg/report

# One core for everyone.
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
taskset -c "${CORE:-0}" "${PYTHON:-python3}" -B scripts/bench/analysis.py "$work"
