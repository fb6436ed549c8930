# shellcheck shell=bash disable=SC2154
# Runs of lab/e2e: two guests at a time, and beside them one native cluster, whose tests mostly wait.

# Installs what the lab lacks, and starts making both Debian roots in the background.
prepare() {
  need javac=default-jdk-headless mvn=maven make=make gcc=gcc /usr/include/stdio.h=libc6-dev \
    mmdebstrap=mmdebstrap qemu-system-x86_64=qemu-system-x86 ssh=openssh-client mke2fs=e2fsprogs \
    ip=iproute2 pgrep=procps "$@"
  ("$checkout/lab/guest" build bookworm && "$checkout/lab/guest" build trixie) &
  roots=$!
}

# run_at_once COUNT RUN...: for run_suites, whose packages it installs.
run_at_once() {
  local run kind tree host chosen option with
  for run in "${@:2}"; do
    read -r kind tree host chosen <<<"$run"
    if [[ $chosen == [[:upper:]]* ]]; then option=--test; else option=--tags; fi
    # A guest takes minutes to set MariaDB up, so only a run that names the tag gets it there.
    with=''
    [[ $chosen != *accounting* && ($kind == *-* || $chosen) ]] || with=slurmdbd,mariadb-server
    [[ $chosen != *accounting* ]] || with+=,snakemake
    [[ $chosen != monitoring ]] || with=slurmdbd,mariadb-server,prometheus,promtool,prometheus-node-exporter
    [[ $chosen != programs ]] || with=python3-numpy,sqlite3,xz-utils,nfs-kernel-server
    printf '%s\0' "$kind" "--with=$with" "--tree=$tree" "--host=$host" "$option=${chosen:-!soak}" \
      "--package=${packages[${kind#*-}]:-${packages[${kind%-*}]}}" --compiled
  done | xargs -0 --no-run-if-empty -n 7 -P "$1" "$checkout/lab/e2e"
}

# run_suites 'KIND TREE HOST [TAGS|CLASSES]'...: needs the jars and the tests built. Give the longest first.
run_suites() {
  local -A packages
  local suite run guests=() natives=() status=0
  for suite in bookworm trixie; do
    packages[$suite]=$("$checkout/packaging/build-deb" --reuse-dist "$suite" | tail -n 1) || return
  done
  [[ $* != *-arm64* ]] ||
    packages[arm64]=$("$checkout/packaging/build-deb" --reuse-dist --arch=arm64 trixie | tail -n 1) || return
  wait "$roots" || return
  for run; do
    if [[ ${run%% *} == *-* ]]; then guests+=("$run"); else natives+=("$run"); fi
  done
  local results=$checkout/lab/target/results
  # A pipeline runs both at once, and unlike a background job it ends on Ctrl-C.
  { run_at_once 2 "${guests[@]}" >&3 | run_at_once 1 "${natives[@]}"; } 3>&1 | tee "$results" || status=1
  echo
  awk '$2 ~ /^(pass|skip|FAIL)$/ { n[$2]++ } $2 == "FAIL"
    END { printf "End-to-end: %d passed, %d failed, %d skipped\n", n["pass"], n["FAIL"], n["skip"] }' "$results"
  ((status == 0)) || say "a run failed: the transcripts are in lab/target/logs"
  return "$status"
}
