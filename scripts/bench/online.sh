#!/usr/bin/env bash
# Online back-propagation beside FANN (libfann-dev) and JAX, which PYTHON must have.
# SEED repeats the shapes that are drawn at random.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go test -c -o "$work" ./pkg/train
"${CC:-cc}" -O2 -o "$work/fann" scripts/bench/fann.c -lfloatfann -lm
"${CC:-cc}" -O2 -march=native -ffp-contract=fast -o "$work/peak" scripts/bench/peak.c

taskset -c "${CORE:-0}" "${PYTHON:-python3}" -B scripts/bench/online.py "$work/train.test" "$work/fann" "$work/peak"
