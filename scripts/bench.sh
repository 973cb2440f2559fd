#!/usr/bin/env bash
# Times poda beside its peers and prints the tables of docs/performance.md, which
# says what to install. Run it on a quiet machine.
# Usage: scripts/bench.sh [TOPIC...], a topic being a script in scripts/bench.
set -euo pipefail
bench="$(dirname "$0")/bench"
topics=("$@")
[ ${#topics[@]} -gt 0 ] || topics=(online study adam lm prune auto shrink predict read analysis cluster)
for topic in "${topics[@]}"; do
  printf '\n## %s\n\n' "$topic"
  "$bench/$topic.sh"
done
