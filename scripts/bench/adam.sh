#!/usr/bin/env bash
# Mini-batch Adam beside JAX, PyTorch and scikit-learn, which PYTHON must have.
# SEED repeats the shapes that are drawn at random.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go test -c -o "$work" ./pkg/train

# One core for everyone, and OpenBLAS free to pick its best kernels.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
taskset -c "${CORE:-0}" "${PYTHON:-python3}" -B scripts/bench/adam.py "$work/train.test"
