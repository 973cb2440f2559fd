#!/usr/bin/env bash
# Runs the papers' studies on three seeds, and the showdown on one, and prints the tables of docs/papers.md.
# It fails if a tolerance is missed. Name studies to run only those.
# SEEDS replaces the seeds. OUT keeps the results, so that a second run resumes.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=${OUT:-$work}
go build -o "$work" . ./scripts/papers

if [ $# -eq 0 ]; then
	set -- silvestre2006 silvestre2006-xor mattamala2013 gaona2012 silvestre2006-defaults showdown
fi
folders=()
for study in "$@"; do
	for seed in ${SEEDS:-1 2 3}; do
		"$work/poda" studies "$study" | sed "s/^seed: .*/seed: $seed/" >"$work/study.yaml"
		"$work/poda" run "$work/study.yaml" --out "$out/$study-$seed" >/dev/null
		folders+=("$out/$study-$seed")
		if [ "$study" = showdown ]; then
			break
		fi
	done
done
"$work/papers" "${folders[@]}"
