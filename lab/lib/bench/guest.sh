# shellcheck shell=bash
# guest.sh ROW: the rows of lab/bench that need real cgroups.
# shellcheck source=lab/lib/bench/rows.sh
source "$(dirname "$0")/rows.sh"

LIMITS='JobMemoryCapPerNode=800M UserMemoryQuota=1G AllJobsMemoryCap=2G'
shape=()
settling=0.1

# node2 gets Slurm's cgroup plugins, so that one allocation holds both kinds of node.
two_kinds_of_node() {
  lab-setup tree=own host=service nodes=2 "${shape[@]}"
  sed 's#^ProctrackType=.*#ProctrackType=proctrack/cgroup#; s#^TaskPlugin=#&task/cgroup,#' \
    /etc/slurm/slurm.conf >/etc/slurm/node2.conf
  echo SLURM_CONF=/etc/slurm/node2.conf >>/etc/default/slurmd2
  systemctl restart slurmd2
  mkdir -p /sys/fs/cgroup/floor
  echo +memory +cpuset | tee /sys/fs/cgroup/{,floor/}cgroup.subtree_control >/dev/null
} >&2

choose_node() { if [[ $1 == stock ]]; then node=node2; else node=node1; fi; }

on_node() { "${step[@]}" -w "$node" "$@"; }

# Fails unless the step's limit is in a cgroup whose path matches.
require_limit() { on_node lab-cgroups /proc/self | grep "^memory .*$1.* $2$" >&2; }

# Under emulation the service cuts its own warm-up short.
warm_up() { for _ in {1..60}; do on_node true 2>/dev/null; done; }

own() {
  use stock && choose_node stock && require_limit 'slurm.*step_' 104857600
  use service && choose_node service && require_limit 'stepfence.*step_' 104857600
  warm_up
  prepare=choose_node
  modes=(stock neither floor-own service)
  interleaved own 48 on_node true
  modes=(embedded)
  interleaved own 3 on_node true
}

beside() {
  node=node2
  require_limit 'slurm.*job_[0-9]*' 838860800
  warm_up
  modes=(stock floor-beside service)
  interleaved beside 48 on_node true
}

watched() {
  step+=(--overlap -w node1)
  hold 128
  idle_cpu watched service
  end_held
}

# As many jobs of one step each.
watched_jobs() {
  lab-setup tree=own host=service 'slurm=PartitionName=many Nodes=node1 OverSubscribe=FORCE:64' >&2
  arguments=MaxProcesses=4096
  use service
  step=(srun -Q -p many -n1 --mem=16)
  hold 128
  idle_cpu watched-jobs service
  end_held
}

fenced() {
  step+=(--overlap -w node2)
  step=("${step[@]/--mem=100/--mem=0}")
  grow fenced 64 128 256
}

# The cgroups of srun, of slurmd with its steps and their tasks, and of the service.
parts() {
  echo "srun $(sed 's/^0:://' /proc/self/cgroup)"
  printf 'slurmstepd /system.slice/%s\n' slurmd.service slurmd2.service node2_slurmstepd.scope stepfence-jobs.service
  printf '%s\n' 'slurmstepd /floor' 'service /system.slice/stepfence.service'
}

# This guest's clock advances by a nanosecond for each instruction.
instructions() {
  local part cgroup
  while read -r part cgroup; do
    echo "$part $(($1 * 1000 * $(sed -n 's/^usage_usec //p' "/sys/fs/cgroup$cgroup/cpu.stat")))"
  done < <(parts)
}

LAUNCHES=20

# Long enough for a step to be gone, with no process started to find that out.
launches() {
  local never
  exec {never}<> <(:)
  for ((i = 0; i < LAUNCHES; i++)); do
    on_node true 2>/dev/null
    read -rt 0.1 -u "$never" || :
  done
}

# count NAME MODE NODE
count() {
  local part cgroup value event
  node=$3
  use "$2"
  if [[ $2 == service ]]; then warm_up; else on_node true; fi
  settle
  {
    instructions -1 >before
    launches
    instructions 1 | cat - before | sed 's/^/instructions-/'
    perf stat -a -x, -o counted -e raw_syscalls:sys_enter,syscalls:sys_enter_openat \
      --for-each-cgroup "$(parts | sed 's/.* .//' | paste -sd,)" -- bash "$0" launches "$node"
    while read -r part cgroup; do
      grep -F ",${cgroup#/}," counted | while IFS=, read -r value _ event _; do
        echo "${event##*_}-$part ${value/<*/0}"
      done
    done < <(parts)
  } | awk -v mode="$1" -v n=$LAUNCHES '{ sum[$1] += $2 } END { for (key in sum) printf "%s %s %.0f\n", key, mode, sum[key] / n }'
}

counts() {
  mount -t tracefs tracefs /sys/kernel/tracing
  allocate
  count stock stock node2
  count floor-own floor-own node1
  count own service node1
  release
  arguments=$LIMITS
  allocate
  count floor-beside floor-beside node2
  count beside service node2
  release
}

# The bytes of slurmctld's port in both directions, with those of TCP and IP.
port_bytes() { nft list chain ip bench output | awk '/counter/ { sum += $NF } END { print sum }'; }

calls() { sdiag | sed -n '/by message type/,/by user/s/.* count://p' | awk '{ sum += $1 } END { print sum }'; }

# killed_job MEASURE MODE NODES
killed_job() {
  local before
  sdiag --reset >/dev/null
  before=$(port_bytes)
  sbatch -Q -p grid -N"$3" --mem=40 -o killed --wrap 'srun hog 80; touch over' >&2
  # With no call to the controller, which would be counted.
  until rm over 2>/dev/null; do sleep 1; done
  settle
  sleep 3
  echo "$1-bytes-$3 $2 $(($(port_bytes) - before))"
  echo "$1-calls-$3 $2 $(calls)"
  [[ $2 == stock ]] || grep -q 'stepfence: .*out of memory' killed
  await_empty_queue
}

controller() {
  local nodes
  lab-setup tree=slurm host=service nodes=32 'slurm=MessageTimeout=100;UnkillableStepTimeout=600' >&2
  nft 'add table ip bench; add chain ip bench output { type filter hook output priority 0; }
    add rule ip bench output tcp dport 6817 counter; add rule ip bench output tcp sport 6817 counter'
  for nodes in 1 8 32; do
    use stock
    killed_job controller stock $nodes
    arguments='deadline=450 AdminComment=yes ; Partition=grid JobMemoryCapPerNode=800M'
    use service
    killed_job controller by-partition $nodes
    arguments='deadline=450 AdminComment=yes ; Partition=grid JobMemoryCapPerCPU=800M'
    use service
    killed_job controller by-cpu $nodes
  done
}

case $1 in
  own | watched | beside | fenced)
    [[ $1 != beside ]] || arguments=$LIMITS shape=(slurm=PrologFlags=Contain)
    [[ $1 != watched ]] || arguments=MaxProcesses=4096
    # Slurm charges all those slurmstepds to the job.
    [[ $1 != fenced ]] || arguments='JobMemoryCapPerNode=2G UserMemoryQuota=2200M AllJobsMemoryCap=2400M'
    two_kinds_of_node
    allocate
    "$1"
    release
    ;;
  counts)
    shape=('cpus=CPUs=1 RealMemory=2800')
    two_kinds_of_node
    counts
    ;;
  launches) node=$2 && launches ;;
  watched-jobs) watched_jobs ;;
  controller) controller ;;
esac
