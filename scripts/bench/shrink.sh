#!/usr/bin/env bash
# poda shrink beside a sweep of scikit-learn widths. PYTHON must have pandas and scikit-learn, and PODA_DATA the UCI sets.
# Without arguments it runs one seed of all sets but letter. For everything, about 8 CPU-minutes: --all
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/poda" .
PODA="$work/poda" OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE \
	"${PYTHON:-python3}" -B scripts/bench/shrink.py --cache "$work" "$@"
