#!/usr/bin/env bash
# Runs the papers' studies on three seeds, and showdown and confirm on one, and prints the tables of docs/papers.md.
# It fails if a tolerance is missed. Name studies to run only those.
# Real data comes from PODA_DATA, which confirm needs. SEEDS replaces the seeds. OUT keeps the results, so that a second run resumes.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=${OUT:-$work}
go build -o "$work" . ./scripts/papers

if [ $# -eq 0 ]; then
	set -- silvestre2006 silvestre2006-xor mattamala2013 gaona2012 silvestre2006-defaults showdown confirm
fi
folders=()
for study in "$@"; do
	if [ "$study" = confirm ]; then
		ln -s "$PODA_DATA" "$work/data"
		text=$(cat scripts/papers/confirm.yaml)
	else
		text=$("$work/poda" studies "$study")
	fi
	for seed in ${SEEDS:-1 2 3}; do
		sed "/^seed:/s/[0-9]\{1,\}/$seed/" <<<"$text" >"$work/study.yaml"
		"$work/poda" run "$work/study.yaml" --out "$out/$study-$seed" >/dev/null
		folders+=("$out/$study-$seed")
		if [ "$study" = showdown ] || [ "$study" = confirm ]; then
			break
		fi
	done
done
"$work/papers" "${folders[@]}"
