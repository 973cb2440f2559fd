#!/usr/bin/env bash
# Checks examples/kubernetes as far as is possible without Docker or Kubernetes. It decodes the
# manifests against the API's types, runs the Dockerfile's build command on the files that the
# build would get, and then acts out docs/placement.md: each pod is its manifest's command line, as
# its user, in a root folder and a network namespace of its own. The leader is killed in mid-study.
#
# It needs Linux, root and iproute2. Everything runs in namespaces that end with this script.
set -euo pipefail
cd "$(dirname "$0")/.."
examples=$PWD/examples/kubernetes

if [[ ${1:-} != inside ]]; then
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	mkdir "$work/module" "$work/context"
	cp scripts/kubernetes/pods.go "$work/module"
	(
		cd "$work/module"
		go mod init pods
		go get k8s.io/api@v0.34.1 k8s.io/apimachinery@v0.34.1
		go run -mod=mod pods.go "$examples"/{coordinator,peers,workers}.yaml >../pods
	)
	echo "ok: the manifests decode strictly"
	sed -n 's/^!//p' "$examples/Dockerfile.dockerignore" | xargs cp -r -t "$work/context"
	(cd "$work/context" && sh -c "$(sed -n "/^RUN.*go build/{s/^RUN//;s|/out/|$work/|;p}" "$examples/Dockerfile")")
	echo "ok: the Dockerfile's build command works"
	unshare --net --pid --mount-proc --kill-child "scripts/$(basename "$0")" inside "$work"
	exit
fi

cd "$2"
trap '(($? == 0)) || tail -n 20 ./*.log' EXIT
mount -t tmpfs run /run # where ip keeps its namespaces
ip link add switch type bridge
ip link set switch up
awk '$3 != "-" { print "10.0.0." NR, $3 }' pods >hosts
declare -A pids

await() {
	local what=$1 limit=$((SECONDS + 120))
	shift
	until "$@"; do
		((SECONDS < limit)) || { echo "gave up waiting for $what" >&2; exit 1; }
		sleep 0.2
	done
	echo "ok: $what"
}

# in_pod POD ARG... becomes poda in a pod.
in_pod() { exec ip netns exec "$1" chroot --userspec "$(<"$1.user"):$(<"$1.user")" "$1" /bin/poda "${@:2}"; }
client() { (in_pod poda-client-0 "$@" --join /secret/join.json); }

create() {
	local pod=$1 user=$2 volumes=$3 number=$4 volume
	echo "$user" >"$pod.user"
	install -D poda "$pod/bin/poda"
	install -D hosts "$pod/etc/hosts"
	for volume in ${volumes//,/ }; do
		if [[ $volume == *= ]]; then
			install -d -o "$user" "$pod${volume%=}"
		else
			install -D -m 440 -g "$user" -t "$pod${volume%=*}" "secrets/${volume#*=}"/*
		fi
	done
	ip netns add "$pod"
	ip link add "port$number" master switch up type veth peer name eth0 netns "$pod"
	ip -n "$pod" address add "10.0.0.$number/24" dev eth0
	ip -n "$pod" link set eth0 up
	ip -n "$pod" link set lo up
}

# apply PREFIX starts the pods whose names begin so.
apply() {
	local number=0 line
	while read -ra line; do
		((++number))
		[[ ${line[0]} == "$1"* ]] || continue
		[[ -d ${line[0]} ]] || create "${line[0]}" "${line[1]}" "${line[3]}" "$number"
		in_pod "${line[0]}" "${line[@]:4}" >>"${line[0]}.log" 2>&1 &
		pids[${line[0]}]=$!
	done <pods
}

state=poda-coordinator-0/data/state
lists() { (($(grep -c '\.poda:7632' "$state/join.json") == $1)); }
shows() { (($(client status --json | grep -c "$2") == $1)); }
under_way() { client status study --json 2>/dev/null | grep -q '"done": [1-9]'; }

apply poda-coordinator
await "the first coordinator serves" test -e "$state/join.json"
install -D -t secrets/poda-peer "$state/peer.json"
apply poda-peer
await "two peers join it" lists 3
install -D -t secrets/poda-join "$state/join.json"
apply poda-worker
apply poda-client
await "two workers join" shows 2 '"code_path"'

awk 'BEGIN { for (i = 0; i < 300; i++) print i % 7 "," i % 11 "," (i % 7 > i % 11 ? "a" : "b") }' >poda-client-0/tmp/rows.csv
cat >poda-client-0/tmp/study.yaml <<END
replicates: 300
datasets: [{file: rows.csv, label: last}]
network: {hidden: [6]}
methods: [unit-magnitude]
END
client run /tmp/study.yaml --out /tmp/results >run.log 2>&1 &
run=$!
await "the study is under way" under_way
leader=$(client status | awk '$3 == "leader" { sub(/\..*/, "", $2); print $2 }')
kill -KILL "${pids[$leader]}"
wait "$run"
apply "$leader"
await "the killed leader comes back" shows 3 '"reachable": true'

./poda run poda-client-0/tmp/study.yaml --jobs 1 --out serial >serial.log 2>&1
cmp serial/cells.csv poda-client-0/tmp/results/cells.csv
echo "ok: the results are the serial run's"
for pod in "${!pids[@]}"; do
	kill -TERM "${pids[$pod]}"
	wait "${pids[$pod]}"
done
echo "ok: every pod ends cleanly on SIGTERM"
