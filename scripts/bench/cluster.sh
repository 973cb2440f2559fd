#!/usr/bin/env bash
# The cluster with real processes on loopback. It needs Linux, two idle cores, 8 GB of memory,
# and Optuna in PYTHON. Arguments pick among: one tiny speedup failover simulated million dataset
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work" . ./scripts/bench/simulate
"${PYTHON:-python3}" -B scripts/bench/cluster.py "$work" "$@"
