# shellcheck shell=bash
# native.sh ROW: the rows of lab/bench that need no cgroups.
# shellcheck source=lab/lib/bench/rows.sh
source "$(dirname "$0")/rows.sh"
modes=(stock floor-options service floor-jvm embedded)
arguments=Enforce=no

many() { seq "$1" | xargs -P16 -I{} "${step[@]}" true; }

memory() {
  local mode stepds
  for mode in stock service embedded; do
    use "$mode"
    hold 128
    mapfile -t stepds < <(pgrep -x slurmstepd)
    echo "step-memory $mode $(($(total RssAnon "${stepds[@]}") / 128))"
    if [[ $mode == service ]]; then
      echo "service-memory service $(total RssAnon "$(service)")"
      idle_cpu idle service
    fi
    end_held
  done
}

flat() {
  local moment descriptors
  for moment in early:1000 late:4000; do
    many "${moment#*:}"
    sleep 7
    descriptors=("/proc/$(service)"/fd/*)
    echo "flat-memory ${moment%:*} $(total RssAnon "$(service)")"
    echo "flat-threads ${moment%:*} $(total Threads "$(service)")"
    echo "flat-descriptors ${moment%:*} ${#descriptors[@]}"
  done
}

rules() {
  seq 10000 | awk '{ print "User=user" $1 " JobMemoryCapPerNode=" 1000 + $1 }' >/etc/stepfence/rules.conf
  arguments='config=/etc/stepfence/rules.conf Enforce=no'
  allocate
  interleaved rules 25 "${step[@]}" true
  release
}

# slurmd decides at its start whether a job needs a process for its prolog and its epilog.
restart_slurmd() {
  lab-daemon stop slurmd
  lab-daemon start slurmd
  until SLURMD_NODENAME=node1 scontrol show slurmd &>/dev/null; do sleep 0.05; done
}

submit_held() {
  restart_slurmd
  ids=$(for _ in {1..120}; do sbatch --parsable --hold --mem=100 -o /dev/null --wrap=true; done | paste -sd,)
}

run_held() {
  scontrol release "$ids"
  await_empty_queue
}

batch_jobs() {
  modes=(stock floor-options service)
  prepare=submit_held
  interleaved jobs 11 run_held
  use service
  restart_slurmd
}

client() {
  modes=(stock floor-client embedded)
  arguments='Enforce=no ; Plugin=/opt/bench/idler.jar'
  interleaved client 60 sbatch -Q --hold -o /dev/null --wrap=true
  scancel -u root
  await_empty_queue
}

# The last release's command cannot read today's jobs, so the node has none.
command_of() { if [[ $1 == stock ]]; then home=/opt/bench/release/usr/lib/stepfence; else home=/usr/lib/stepfence; fi; }

run_command() { "$home/bin/stepfence" "$@" >/dev/null; }

commands() {
  awk -v count=1000000 -v jobs=1000000 -v now="$EPOCHSECONDS" -f /opt/bench/records.awk /opt/bench/sample.jsonl >million
  modes=(stock service)
  prepare=command_of
  interleaved status 20 run_command status
  interleaved metrics 20 run_command metrics
  interleaved report 3 run_command report --since 7d --records million
  rm million
}

in_allocation() {
  allocate
  "$@"
  release
}

case $1 in
  latency) in_allocation interleaved latency 200 "${step[@]}" true ;;
  rate) in_allocation interleaved rate 25 many 48 ;;
  tasks) in_allocation interleaved tasks 11 srun -Q -n128 true ;;
  memory | flat) in_allocation "$1" ;;
  growth) step+=(--overlap) && in_allocation grow growth 128 256 512 ;;
  rules | client | commands) "$1" ;;
  jobs) batch_jobs ;;
esac
