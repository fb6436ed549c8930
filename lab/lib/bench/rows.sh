# shellcheck shell=bash
# What the rows of lab/bench share. They run inside a cluster, and print one sample a line:
# MEASURE MODE VALUE.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
cd /tmp
modes=()
arguments=
step=(srun -Q -N1 -n1 -c1 --exact --mem=100)

# srun and slurmstepd read plugstack.conf anew each time, so modes can alternate step by step.
use() {
  case $1 in
    stock | neither) ;;
    floor*) echo "required /opt/bench/floor.so ${1#floor-}" ;;
    *) echo "required spank_stepfence.so host=$1 $arguments" ;;
  esac >/etc/slurm/plugstack.conf
}

await_empty_queue() { while [[ $(squeue -h -o %i) ]]; do sleep 0.05; done; }

allocate() {
  use service
  salloc -Q --no-shell -N1-2 --exclusive --mem=0
  SLURM_JOB_ID=$(squeue -h -t R -o %i)
  export SLURM_JOB_ID
}

release() {
  use service
  scancel "$SLURM_JOB_ID"
  unset SLURM_JOB_ID
  await_empty_queue
}

# timed MEASURE MODE COMMAND...: in microseconds.
timed() {
  local start=${EPOCHREALTIME/./}
  "${@:3}" >&2
  echo "$1 $2 $((${EPOCHREALTIME/./} - start))"
}

# What the last step still has to do would count towards the next. An extern step stays.
settle() { while pgrep -f '^slurmstepd: \[[0-9]+\.[^e]' >/dev/null; do sleep "$settling"; done; }
settling=0.005

# What comes before each sample and is not timed: a command that takes the mode.
prepare=:

# interleaved MEASURE ROUNDS COMMAND...: one round to warm up, and each in a seeded order of its own.
interleaved() {
  local round turn other mode sample
  RANDOM=1
  for ((round = 0; round <= $2; round++)); do
    for turn in "${!modes[@]}"; do
      other=$((turn + RANDOM % (${#modes[@]} - turn)))
      mode=${modes[other]}
      modes[other]=${modes[turn]} modes[turn]=$mode
      settle
      use "$mode"
      "$prepare" "$mode" >&2
      sample=$(timed "$1" "$mode" "${@:3}")
      ((round == 0)) || echo "$sample"
    done
  done
}

# total FIELD PID...: the sum of a field of /proc/PID/status.
total() {
  local field=$1 pid
  for pid in "${@:2}"; do cat "/proc/$pid/status"; done |
    awk -v field="$field:" '$1 == field { sum += $2 } END { print sum }'
}

service() { lab-daemon pid stepfence; }

service_nanoseconds() {
  cat "/proc/$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

# hold COUNT: returns once that many steps sleep, with those that did before.
held=0
hold() {
  while ((held < $1)); do
    "${step[@]}" sleep 7777 2>/dev/null &
    # All at once would pass the launch's deadline in an emulated guest.
    ((++held % 8 && held < $1)) || until (($(pgrep -cfx '.*/sleep 7777') == held)); do sleep 0.5; done
  done
}

end_held() {
  pkill -fx '.*/sleep 7777'
  wait
  held=0
}

# idle_cpu MEASURE MODE: in microseconds a second, over two of the longest pauses between samples.
idle_cpu() {
  local before pid
  pid=$(service)
  sleep 22 # The launches' threads retire, and a step that stays as it is gets looked at less often.
  before=$(service_nanoseconds "$pid")
  sleep 16
  echo "$1 $2 $((($(service_nanoseconds "$pid") - before) / 16000))"
}

# grow MEASURE COUNT...: the service's memory and CPU, and the time of status, at each count of steps.
grow() {
  local count
  for count in "${@:2}"; do
    hold "$count"
    idle_cpu "$1-cpu" "$count"
    echo "$1-memory $count $(total RssAnon "$(service)")"
    for _ in 1 2 3; do timed "$1-status" "$count" stepfence status 2>/dev/null; done
  done
  end_held
}
