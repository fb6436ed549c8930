# shellcheck shell=bash disable=SC2154
# MODES TREE JOBS SEED: a queue in which a tenth of the jobs need more than they ask for.
node='cpus=Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=800'

# A line for each job: its number, its request and its need in MiB, its kind, and its seconds.
draw_queue() {
  awk -v jobs="$1" -v seed="$2" 'BEGIN {
    srand(seed); split("plain plain plain burst locked files", kinds); split("64 100 100 128 200", sizes)
    for (job = 1; job <= jobs; job++) {
      request = sizes[1 + int(5 * rand())]
      share = 0.085 * exp(1.2 * sqrt(-2 * log(1 - rand())) * cos(6.2832 * rand()))
      share = job % 10 == 0 ? 1 + rand() : share < 1 ? share : 1
      # The script and slurmstepd take about 6 MiB of the need.
      need = int(share * request) - 6 + (job % 10 == 0)
      print job, request, (need > 1 ? need : 1), kinds[1 + int(6 * rand())], 4 + int(5 * rand())
    } }'
}

write_script() {
  cat >job <<'END'
#!/bin/bash
read -r job _ need kind seconds < <(sed -n "${SLURM_JOB_NAME}p" queue)
began=$EPOCHREALTIME
case $kind in
  plain) hog "$need" "$seconds" ;;
  burst) sleep $((seconds - 1)) && hog "$need" 1 ;;
  locked) grab locked "$need" "$seconds" ;;
  files) hog "$need" "$seconds" & reread "data.$job" 0 && reread "data.$job" 0 && wait $! ;;
esac >/dev/null && echo "$job $began $EPOCHREALTIME" >"done.$job"
END
}

kill_service_at_random() {
  while sleep $((10 + RANDOM % 30)); do systemctl kill -s KILL --kill-whom=main stepfence && echo >>outages; done
}

run_queue() {
  local mode=$1 job request kind killer=''
  lab-reset
  case $mode in
    stock) lab-setup tree=slurm "$slurm" "$node" ;;
    stock150) lab-setup tree=slurm "$slurm" "$node" cgroup=AllowedRAMSpace=150 ;;
    lending | outages) lab-setup "tree=$2" host=auto "$slurm" "$node" 'cgroup=ConstrainRAMSpace=no;ConstrainSwapSpace=no' ;;
    *) echo "workload: unknown mode '$mode'" && false ;;
  esac >&2 || exit
  echo 'BorrowMemory=100% SwapCap=0' >/etc/stepfence/plugin.conf
  prepare_queue
  : >outages
  draw_queue "$3" "$4" >queue
  write_script
  while read -r job request _ kind _; do
    [[ $kind != files ]] || truncate -s $((request / 4))M "data.$job"
    submit alice -J "$job" --mem "$request" -t 1 -o "out.$job" job
  done <queue
  RANDOM=$4
  [[ $mode != outages ]] || { kill_service_at_random >/dev/null & killer=$!; }
  drain_queue
  [[ -z $killer ]] || kill "$killer"
  cat done.* | awk -v mode="$mode" -v reruns="$(reruns)" -v outages="$(wc -l <outages)" '
    FILENAME == "queue" { within[$1] = $1 % 10 != 0; next }
    { done[$1] = $3 - $2 }
    END {
      for (job in within) {
        lost += !(job in done); lostWithin += within[job] && !(job in done)
        if (within[job] && job in done) { time += done[job]; timed++ }
      }
      split(reruns, again)
      printf "%s %d %d %d %s %.2f %d %d\n", mode, lost, lostWithin, again[1], again[2], time / timed, again[3], outages
    }' queue -
}

for mode in ${1//,/ }; do run_queue "$mode" "$2" "$3" "$4" | tee -a /dev/stderr; done | awk -v modes="$1" '
  BEGIN {
    print "| Set-up | Jobs lost | Of those, within their request | Jobs requeued | Work run twice | Mean run of a job within its request | The queue | Kills of the service |"
    print "|---|---|---|---|---|---|---|---|"
  }
  { printf "| %s | %d | %d | %d | %s%% | %s s | %d s | %d |\n", $1, $2, $3, $4, $5, $6, $7, $8 }
  $1 == "stock" { lost = $2; time = $6 }
  $1 !~ /^stock/ && $3 > 0 { failed = 1 }
  $1 == "lending" && time && (10 * $2 > lost || $6 > 1.05 * time) { failed = 1 }
  END { exit failed || NR != split(modes, all, ",") }'
