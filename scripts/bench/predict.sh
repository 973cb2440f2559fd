#!/usr/bin/env bash
# poda predict beside pandas and scikit-learn. PYTHON must have both, and PODA_DATA the UCI sets.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/poda" .
"${PYTHON:-python3}" -B scripts/bench/predict.py "$work/poda" "$work"
