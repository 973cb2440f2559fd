#!/usr/bin/env bash
# Keeps what this version stores (a coordinator's state, a results folder and a model)
# for TestReleasedFormatsOpen. Run it once for each release, and commit the archive.
# The state's token and keys belong to a cluster that only ever ran here, on loopback.
set -euo pipefail
cd "$(dirname "$0")/.."
released=$PWD/pkg/cli/testdata/released
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/poda" .
mkdir -p "$work/kept" "$released"
head -n 121 examples/pumps.csv >"$work/kept/pumps.csv"
cd "$work/kept"
PATH=$work:$PATH

cat >kept.yaml <<'END'
replicates: 2
datasets: [{file: pumps.csv, label: state}]
network: {hidden: [3]}
methods: [saliency, {use: magnitude, training: rprop}]
END
poda run kept.yaml --out results >/dev/null
cp results/models/pumps/magnitude-1.json model.json
poda predict model.json pumps.csv >predictions.csv

# A small log, so that the state holds a snapshot as well as entries after it.
poda coordinator --state state --listen 127.0.0.1:0 --advertise 127.0.0.1 --log-bytes 1024 2>/dev/null &
until [ -f state/join.json ]; do sleep 0.1; done
poda worker --join state/join.json --name kept 2>/dev/null &
poda run kept.yaml --join state/join.json --out "$work/fetched" >/dev/null
kill %1 %2
wait
rm state/join.json # it names the port of this run; a coordinator writes it anew

archive=$released/$(poda version | awk 'NR == 1 { print $2 }').zip
rm -f "$archive"
zip -qrX9 "$archive" .
