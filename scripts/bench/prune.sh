#!/usr/bin/env bash
# One pruning step of every method, and five of them beside PyTorch, which PYTHON must have.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go test -c -o "$work" ./pkg/prune

unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
taskset -c "${CORE:-0}" "${PYTHON:-python3}" -B scripts/bench/prune.py "$work/prune.test"
