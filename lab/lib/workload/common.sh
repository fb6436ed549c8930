# shellcheck shell=bash
# What both queues share. It runs in the guest, in /lab.
slurm='slurm=SelectTypeParameters=CR_CPU_Memory;PrologFlags=Contain;AuthInfo=cred_expire=30'
slurm+=';JobCompType=jobcomp/filetxt;JobCompLoc=/var/lib/slurm/ended;KillWait=2'
slurm+=';SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=2'

prepare_queue() {
  cd /lab && : >/var/lib/slurm/ended && chown slurm /var/lib/slurm/ended || exit
  scontrol update PartitionName=batch State=DOWN
}

# submit USER OPTION...
submit() {
  (ulimit -l unlimited && setpriv --reuid "$1" --regid "$1" --init-groups sbatch -Q "${@:2}" </dev/null)
}

drain_queue() {
  scontrol update PartitionName=batch State=UP
  while [[ $(squeue -h -o %i) ]] || compgen -G '/run/stepfence/requeues/[0-9]*' >/dev/null; do sleep 5; done
}

# Prints the jobs that ran more than once, the percentage of all job seconds that was spent in runs
# before the last, and the seconds from the first start to the last end.
reruns() {
  awk 'function clock(text) { gsub(/[^0-9]+/, " ", text); return mktime(text) }
    { for (i = 1; i <= NF; i++) { split($i, pair, "="); field[pair[1]] = pair[2] }
      job = field["Name"]; requeued += ++runs[job] == 2; twice += last[job]
      start = clock(field["StartTime"]); end = clock(field["EndTime"])
      last[job] = end - start; all += last[job]
      if (NR == 1 || start < first) first = start }
    END { printf "%d %.1f %d\n", requeued, 100 * twice / all, end - first }' /var/lib/slurm/ended
}
