#!/usr/bin/env bash
# Reading data files beside pandas. PYTHON must have pandas and openpyxl. It writes about 1 GB of scratch files.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/poda" .
"${PYTHON:-python3}" -B scripts/bench/read.py "$work/poda" "$work"
