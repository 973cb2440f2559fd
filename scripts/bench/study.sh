#!/usr/bin/env bash
# The CPU time of the study silvestre2006-gaussian, start to report, beside what
# FANN (libfann-dev) needs for only its epochs, at the same sizes.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/poda" .
"${CC:-cc}" -O2 -o "$work/fann" scripts/bench/fann.c -lfloatfann -lm

"${PYTHON:-python3}" -B scripts/bench/study.py "$work/poda" "$work/fann" "$work"
