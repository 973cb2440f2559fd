#!/usr/bin/env bash
# Levenberg-Marquardt and the matrix product beside OpenBLAS and the peak of the core.
# It needs PODA_DATA, a C compiler, and SciPy and threadpoolctl in PYTHON.
# SEED repeats the shapes that are drawn at random.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go test -c -o "$work" ./pkg/train ./pkg/internal/kernel
"${CC:-cc}" -O2 -march=native -ffp-contract=fast -o "$work/peak" scripts/bench/peak.c

# One core for everyone, and OpenBLAS free to pick its best kernels.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
taskset -c "${CORE:-0}" "${PYTHON:-python3}" -B scripts/bench/lm.py "$work/train.test" "$work/kernel.test" "$work/peak"
