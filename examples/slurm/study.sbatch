#!/usr/bin/env bash
# Runs a study on Slurm: this job is the coordinator, and it submits an array of workers.
#
#   sbatch study.sbatch STUDY [sbatch options for the workers]
#   sbatch study.sbatch study.yaml --array=1-50 --cpus-per-task=16 --partition=preemptible
#
# Submit it from a folder that all nodes share, with poda on PATH. Any of the jobs may be
# preempted or requeued, and submitting the same command again resumes the study.
#
#SBATCH --job-name=poda
#SBATCH --cpus-per-task=1
#SBATCH --mem=2G
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
#SBATCH --open-mode=append
set -euo pipefail

study=${1:?give a study file, or the name of a built-in study}
shift
name=$(basename "${study%.*}")
shared=$PWD/poda-$name        # join.json and the workers' logs
state=${STATE:-$shared/state} # needs working file locks; a node's own disk is best
workers=poda-worker-$SLURM_JOB_ID
export JOIN=$shared/join.json
mkdir -p "$shared"

# Slurm sends TERM before it requeues or cancels this job. The workers stay, and wait for ten minutes.
trap 'wait; exit 143' TERM
# USR1 warns of the time limit.
trap 'scontrol requeue "$SLURM_JOB_ID"' USR1

# The port is new at each start, and so may the node be. Workers read the join file again.
rm -f "$state/join.json"
poda coordinator --state "$state" --listen :0 &
coordinator=$!
until [[ -e $state/join.json ]]; do
	kill -0 "$coordinator" || exit 1
	sleep 0.2
done
cp -p "$state/join.json" "$JOIN.new"
mv "$JOIN.new" "$JOIN"

finish() {
	scancel --me --name "$workers"
	kill "$coordinator" 2>/dev/null || true
	wait "$coordinator" || true
	exit "$1"
}

# The data is uploaded before any worker takes up a node.
poda run "$study" --join "$JOIN" --detach || finish $?
poda run "$study" --join "$JOIN" &
run=$!

arrays=0
for ((second = 0; ; second++)); do
	kill -0 "$run" 2>/dev/null || break
	if ! kill -0 "$coordinator"; then
		kill "$run"
		finish 1
	fi
	# A new array follows when every worker has ended, by its time limit or a crash.
	if ((second % 30 == 0)) && queued=$(squeue --noheader --me --name "$workers") && [[ -z $queued ]]; then
		if ((++arrays > 20)); then
			echo "the workers keep ending; their logs are in $shared" >&2
			kill "$run"
			finish 1
		fi
		# shellcheck disable=SC2016 # expanded in the worker's job
		sbatch --job-name "$workers" --array=1-4 --cpus-per-task=4 --mem=8G --time=4:00:00 \
			--requeue --open-mode=append --output "$shared/worker-%A_%a.log" "$@" \
			--wrap 'exec poda worker --join "$JOIN" --jobs "$SLURM_CPUS_PER_TASK" --idle 10m' || { kill "$run"; finish 1; }
	fi
	sleep 1
done
wait "$run" || finish $?
finish 0
