# shellcheck shell=bash
# bench-rows.sh ROW: runs inside the cluster, and prints one sample a line: MEASURE MODE VALUE.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
cd /tmp
modes=(none service embedded)
enforce=Enforce=no config=

# srun and slurmstepd read plugstack.conf anew each time, so modes can alternate step by step.
use() {
  [[ $1 == none || $1 == slurm ]] || echo "required spank_stepfence.so host=$1 $config $enforce"
} >/etc/slurm/plugstack.conf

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
  while [[ $(squeue -h -o %i) ]]; do sleep 0.2; done
}

step=(srun -Q -N1 -n1 -c1 --exact --mem=100)
many() { seq "$1" | xargs -P16 -I{} "${step[@]}" true; }

# timed MEASURE MODE COMMAND...: in microseconds.
timed() {
  local start=${EPOCHREALTIME/./}
  "${@:3}" >&2
  echo "$1 $2 $((${EPOCHREALTIME/./} - start))"
}

settle() { :; }

# interleaved MEASURE ROUNDS COMMAND...: one round to warm up, and then each starts with another mode.
interleaved() {
  local round turn mode sample
  for ((round = 0; round <= $2; round++)); do
    for turn in "${!modes[@]}"; do
      mode=${modes[(round + turn) % ${#modes[@]}]}
      use "$mode"
      sample=$(timed "$1" "$mode" "${@:3}")
      settle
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

service=$(lab-daemon pid stepfence)
service_nanoseconds() { cat "/proc/$service"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f", sum }'; }

# hold COUNT: returns once that many steps sleep.
hold() {
  local i
  for ((i = 1; i <= $1; i++)); do
    "${step[@]}" sleep 777 2>/dev/null &
    # All at once would pass the launch's deadline in an emulated guest.
    ((i % 8 && i < $1)) || until (($(pgrep -cfx '.*/sleep 777') == i)); do sleep 0.5; done
  done
}

end_held() {
  pkill -fx '.*/sleep 777'
  wait
}

# In microseconds a second, once the threads of the launches have retired.
idle_cpu() {
  local before
  sleep 7
  before=$(service_nanoseconds)
  sleep 8
  echo "$1 service $((($(service_nanoseconds) - before) / 8000))"
}

memory() {
  local mode stepds
  for mode in "${modes[@]}"; do
    use "$mode"
    hold 128
    mapfile -t stepds < <(pgrep -x slurmstepd)
    echo "step-memory $mode $(($(total RssAnon "${stepds[@]}") / 128))"
    if [[ $mode == service ]]; then
      echo "service-memory service $(total RssAnon "$service")"
      idle_cpu idle
    fi
    end_held
  done
}

flat() {
  local moment descriptors
  for moment in early:1000 late:4000; do
    many "${moment#*:}"
    sleep 7
    descriptors=("/proc/$service"/fd/*)
    echo "flat-memory ${moment%:*} $(total RssAnon "$service")"
    echo "flat-threads ${moment%:*} $(total Threads "$service")"
    echo "flat-descriptors ${moment%:*} ${#descriptors[@]}"
  done
}

rules() {
  seq 10000 | awk '{ print "User=user" $1 " JobMemoryCapPerNode=" 1000 + $1 }' >/etc/stepfence/rules.conf
  config=config=/etc/stepfence/rules.conf
  interleaved rules 25 "${step[@]}" true
}

# node2 gets Slurm's cgroup plugins, so that one allocation holds both kinds of node.
two_kinds_of_node() {
  lab-setup tree=own host=service nodes=2
  sed 's#^ProctrackType=.*#ProctrackType=proctrack/cgroup#; s#^TaskPlugin=#&task/cgroup,#' \
    /etc/slurm/slurm.conf >/etc/slurm/node2.conf
  echo SLURM_CONF=/etc/slurm/node2.conf >>/etc/default/slurmd2
  systemctl restart slurmd2
}

# The mode slurm is node2 with no plugin; the others are node1.
on_its_node() { "${step[@]}" -w "$([[ $mode == slurm ]] && echo node2 || echo node1)" "$@"; }

guest() {
  local mode
  # An emulated guest has one core, so a step's clean-up would count towards the next.
  settle() { while pgrep -f '^slurmstepd: \[' >/dev/null; do sleep 0.1; done; }
  for mode in slurm service; do
    use "$mode"
    on_its_node lab-cgroups /proc/self | grep "^memory .*${mode/service/stepfence}.*step_.* 104857600$" >&2
  done
  # Under emulation the service cuts its own warm-up short.
  for _ in {1..60}; do on_its_node true; done
  modes=(slurm none service)
  interleaved guest 36 on_its_node true
  modes=(embedded)
  interleaved guest 3 on_its_node true
}

watched() {
  step+=(--overlap -w node1)
  hold 128
  sleep 15 # A step that stays as it is gets looked at ever less often.
  idle_cpu watched
  end_held
}

if [[ $1 == guest || $1 == watched ]]; then enforce=; fi
[[ $1 != guest ]] || two_kinds_of_node >&2
allocate
case $1 in
  latency) interleaved latency 100 "${step[@]}" true ;;
  rate) interleaved rate 15 many 48 ;;
  tasks) interleaved tasks 11 srun -Q -n128 true ;;
  memory) memory ;;
  flat) flat ;;
  rules) rules ;;
  guest) guest ;;
  watched) watched ;;
esac
release
