#!/usr/bin/env bash
# Runs examples/slurm/study.sbatch on a real one-node Slurm. It requeues a worker and the
# coordinator in mid-study, cancels the whole array, and compares the results with a serial run's.
#
# It needs root, python3, and Debian's slurm-wlm (or slurmctld, slurmd, slurm-client and munge).
# Slurm runs in namespaces of its own: it sees only a private loopback, and ends with this script.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ${1:-} != inside ]]; then
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	go build -o "$work/poda" .
	unshare --net --uts --pid --mount-proc --kill-child "scripts/$(basename "$0")" inside "$work"
	exit
fi

repository=$PWD
cd "$2"
trap '(($? == 0)) || tail -n 20 ./*.log ./*.out poda-study/*.log' EXIT
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with only 127.0.0.1, the C library resolves no address for Slurm
hostname localhost

await() {
	local what=$1 limit=$((SECONDS + 300))
	shift
	until "$@"; do
		((SECONDS < limit)) || { echo "gave up waiting for $what" >&2; exit 1; }
		sleep 0.5
	done
	echo "ok: $what"
}

start_slurm() {
	export SLURM_CONF=$PWD/slurm.conf
	chmod 755 .
	mkdir controller node
	mungekey --create --keyfile munge.key
	munged --key-file "$PWD/munge.key" --socket "$PWD/munge" --pid-file "$PWD/munge.pid" --log-file "$PWD/munge.log" --seed-file "$PWD/munge.seed"
	cat >slurm.conf <<-END
		ClusterName=poda
		SlurmctldHost=localhost(127.0.0.1)
		SlurmUser=root
		AuthInfo=socket=$PWD/munge,cred_expire=5
		StateSaveLocation=$PWD/controller
		SlurmdSpoolDir=$PWD/node
		SlurmctldPidFile=$PWD/slurmctld.pid
		SlurmdPidFile=$PWD/slurmd.pid
		SlurmctldLogFile=$PWD/slurmctld.log
		SlurmdLogFile=$PWD/slurmd.log
		MailProg=/bin/true
		ProctrackType=proctrack/linuxproc
		SelectType=select/cons_tres
		SchedulerParameters=sched_interval=1,batch_sched_delay=0
		SlurmdParameters=config_overrides
		NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
		PartitionName=main Nodes=ALL Default=YES
	END
	slurmctld
	slurmd
	idle() { [[ $(sinfo --noheader --format %t) == idle ]]; }
	await "$(sinfo --version) is up" idle
}

# The poda on PATH has a plugin that dawdles until the file "hurry" exists, so the study outlasts the faults.
write_study() {
	mkdir bin
	cat >dawdle.sh <<-END
		while read -r request; do
			[ -e "$PWD/hurry" ] || sleep 1
			printf '%s\n' "\$request"
		done | python3 "$repository/examples/plugin/score.py"
	END
	cat >bin/poda <<-END
		#!/bin/sh
		case \$1 in run | worker) set -- "\$@" --plugin "slow=sh $PWD/dawdle.sh" ;; esac
		exec "$PWD/poda" "\$@"
	END
	chmod +x bin/poda
	PATH=$PWD/bin:$PATH
	cat >study.yaml <<-END
		replicates: 400
		datasets: [{generate: {name: gaussian-1, rows: 60}}]
		network: {hidden: [2]}
		training: {algorithm: rprop, max_epochs: 5}
		methods: [{use: plugin, plugin: slow}]
	END
}

study_has() { poda status study --join poda-study/join.json --json 2>/dev/null | grep -q "\"$1\": $2\b"; }
said() { (($(cat "${@:3}" 2>/dev/null | grep -c -- "$2") >= $1)); }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

start_slurm
write_study
job=$(sbatch --parsable "$repository/examples/slurm/study.sbatch" study.yaml --array=1-2 --cpus-per-task=1 --mem=1G)
log=slurm-$job.out
await "two workers compute" study_has workers 2

scontrol requeue "$(squeue --noheader --name "poda-worker-$job" --format %i | head -n 1)"
await "a requeued worker drains" said 1 "worker left" "$log"
await "it comes back" said 3 "worker joined" "$log"

scontrol requeue "$job"
await "the requeued coordinator resumes" said 2 "msg=serving" "$log"
await "the same workers find its new port" said 5 "worker joined" "$log"

scancel --batch --signal USR1 "$job"
await "it requeues itself at its time limit's warning" said 3 "msg=serving" "$log"
await "the workers find it again" said 7 "worker joined" "$log"

scancel --name "poda-worker-$job"
await "a new array follows a cancelled one" said 9 "worker joined" "$log"

touch hurry
await "every job ends" queue_is_empty
scontrol show job "$job" | grep "JobState=COMPLETED"
if grep "worker lost" "$log"; then exit 1; fi
poda run study.yaml --jobs 1 --out serial >serial.log 2>&1
for file in cells.csv steps.csv analysis.json; do
	cmp "serial/$file" "results/study/$file"
done
echo "ok: the results are the serial run's, from $(cut -d, -f4 results/study/timings.csv | tail -n +2 | sort -u | wc -l) worker processes"
