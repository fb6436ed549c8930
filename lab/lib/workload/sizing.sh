# shellcheck shell=bash disable=SC2154
# MODES TREE JOBS SEED QUEUES: queues of recurring jobs, which memory or CPUs hold back.
# Without its topology, or each job would get both threads of a core and only four could run.
node='cpus=CPUs=8 RealMemory=2400'
slurm+=';JobAcctGatherType=jobacct_gather/cgroup;JobAcctGatherFrequency=task=5'

# A line for each job: its number, its user, its kind, its need in MiB, and its seconds.
draw_queue() {
  awk -v jobs="$1" -v seed="$2" -v request="$3" 'BEGIN {
    srand(seed); split("steady drift outliers input", kinds)
    for (job = 1; job <= jobs; job++) {
      kind = kinds[1 + job % 4]; noise = 0.95 + 0.1 * rand()
      if (kind == "steady") share = 0.085
      if (kind == "drift") share = 0.06 + 0.14 * job / jobs
      if (kind == "outliers") share = rand() < 0.15 ? 0.5 : 0.07
      if (kind == "input") share = 0.03 * exp(log(10) * rand())
      print job, job % 2 ? "alice" : "bob", kind, int(share * noise * request), 12 + int(9 * rand())
    } }'
}

reserved_gib_hours() {
  sacct -aDnXP --noconvert -j "$(cut -d ' ' -f 1 /var/lib/slurm/ended | cut -d = -f 2 | paste -sd ,)" -o ElapsedRaw,AllocTRES |
    sed -n 's/|.*mem=\([0-9]*\).*/ \1/p' | awk '{ all += $1 * $2 } END { printf "%.3f\n", all / 1024 / 3600 }'
}

# run_queue SET-UP BOTTLENECK TREE JOBS SEED
run_queue() {
  local job user kind need seconds sizer='' request=1000 jobs=$4 predicted=- stretch=1
  [[ $2 == memory ]] || request=250 jobs=$(($4 / 2))
  [[ $2 != CPUs-long ]] || stretch=6
  lab-reset
  case $1 in
    stock) lab-setup tree=slurm accounting=yes "$slurm" "$node" ;;
    sized) lab-setup "tree=$3" accounting=yes host=auto "$slurm" "$node" 'cgroup=ConstrainRAMSpace=no;ConstrainSwapSpace=no' ;;
    *) echo "workload: unknown mode '$1'" && false ;;
  esac >&2 || exit
  printf '%s\n' 'BorrowMemory=100% SwapCap=0' 'AutoSize=yes AdminComment=yes' >/etc/stepfence/plugin.conf
  prepare_queue
  draw_queue "$jobs" "$5" "$request" >queue
  while read -r job user kind need seconds; do
    submit "$user" -J "$kind-$job" --mem "$request" -t "$stretch" -o "out.$job" \
      --wrap "hog $need $((stretch * seconds)) && : >done.$job"
  done <queue
  # A job lasts seconds here, so the rounds are shorter than at a site.
  [[ $1 == stock ]] || { stepfence size --watch --interval 5 &>sizer.log & sizer=$!; }
  drain_queue
  [[ -z $sizer ]] || kill "$sizer"
  until [[ -z $(sacct -anXP -s PD,R -o JobID) ]]; do sleep 1; done
  if [[ $1/$2 == stock/memory ]]; then
    predicted=$(stepfence replay --since 1d | tee -a /dev/stderr | awk '$1 == "reserved" { print $2 }')
  fi
  echo "$1 $2 $jobs $(compgen -G 'done.*' | wc -l) $(reruns) $(reserved_gib_hours) $predicted"
}

# The replay must see the first queue alone.
for mode in ${1//,/ }; do
  for bottleneck in ${5//,/ }; do run_queue "$mode" "$bottleneck" "${@:2:3}" | tee -a /dev/stderr; done
done | awk -v modes="$1" -v queues="$5" '
  BEGIN {
    print "| Held back by | Set-up | Jobs lost | Jobs requeued | Work run twice | Jobs an hour | Against stock | GiB-hours reserved | Predicted |"
    print "|---|---|---|---|---|---|---|---|---|"
  }
  { rate = 3600 * $4 / $7; guess = "" }
  $1 == "stock" { stock[$2] = rate; predicted[$2] = $9 }
  { gain = stock[$2] ? rate / stock[$2] : 0 }
  $1 == "sized" && $2 == "memory" && gain {
    guess = predicted[$2]
    if (gain < 2 || guess < 0.85 * $8 || guess > 1.15 * $8) failed = 1
  }
  $4 < $3 || $6 >= 3 || (gain && gain < 0.97) { failed = 1 }
  { printf "| %s | %s | %d of %d | %d | %s%% | %d | %.2fx | %s | %s |\n", $2, $1, $3 - $4, $3, $5, $6, rate, gain, $8, guess }
  END { exit failed || NR != split(queues, all, ",") * split(modes, all, ",") }'
