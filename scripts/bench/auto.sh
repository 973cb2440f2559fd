#!/usr/bin/env bash
# The default training beside scikit-learn's default MLP: test error and time.
# It needs PODA_DATA, and scikit-learn, pandas and openpyxl in PYTHON.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/poda" .
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "${PYTHON:-python3}" scripts/bench/auto.py "$work/poda" "$work"
