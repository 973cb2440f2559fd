#!/usr/bin/env bash
# Runs a seeded random mix of faults against real processes, and then the slow fault tests.
# It needs Linux. pkg/cli/faults/doc.go says what each test checks.
#
#   scripts/chaos.sh              seeds 1 to 50 and the slow tests: some 20 minutes, and 8 GB of memory
#   scripts/chaos.sh 200          seeds 1 to 200 alone
#   scripts/chaos.sh 1 37         seed 37 alone; it fixes the faults and their order, not their timing
#   scripts/chaos.sh slow         the slow tests alone
#
# PARALLEL is how many seeds run at once.
set -euo pipefail
cd "$(dirname "$0")/.."

run() { go test ./pkg/cli/faults -count 1 -timeout 0 -v -parallel "${PARALLEL:-6}" "$@"; }

if [[ ${1:-} != slow ]]; then
	run -run TestChaos -seeds "${1:-50}" -first-seed "${2:-1}"
fi
if [[ ${1:-slow} == slow ]]; then
	run -run 'TestTenMinuteCell|TestBrokenTransfers|TestMillionCells|TestStalledWatcher' -slow
fi
