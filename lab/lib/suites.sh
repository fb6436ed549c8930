# shellcheck shell=bash disable=SC2154
# Runs of lab/e2e, two at a time.

# Installs what the lab lacks, and starts making both Debian roots in the background.
prepare() {
  need javac=default-jdk-headless mvn=maven make=make gcc=gcc /usr/include/stdio.h=libc6-dev \
    mmdebstrap=mmdebstrap qemu-system-x86_64=qemu-system-x86 ssh=openssh-client mke2fs=e2fsprogs \
    ip=iproute2 pgrep=procps "$@"
  ("$checkout/lab/guest" build bookworm && "$checkout/lab/guest" build trixie) &
  roots=$!
}

# run_suites 'KIND TREE HOST [TAGS|CLASSES]'...: needs the jars and the tests built. Give the longest first.
run_suites() {
  local -A packages
  local suite run kind tree host chosen option with status=0
  for suite in bookworm trixie; do
    packages[$suite]=$("$checkout/packaging/build-deb" --reuse-dist "$suite" | tail -n 1) || return
  done
  [[ $* != *-arm64* ]] ||
    packages[arm64]=$("$checkout/packaging/build-deb" --reuse-dist --arch=arm64 trixie | tail -n 1) || return
  wait "$roots" || return
  local results=$checkout/lab/target/results
  : >"$results"
  for run; do
    read -r kind tree host chosen <<<"$run"
    if [[ $chosen == [[:upper:]]* ]]; then option=--test; else option=--tags; fi
    # A guest takes minutes to set MariaDB up, so only a run that names the tag gets it there.
    with=''
    [[ $chosen != *accounting* && ($kind == *-* || $chosen) ]] || with=slurmdbd,mariadb-server
    [[ $chosen != *accounting* ]] || with+=,snakemake
    printf '%s\0' "$kind" "--with=$with" "--tree=$tree" "--host=$host" "$option=${chosen:-!soak}" \
      "--package=${packages[${kind#*-}]:-${packages[${kind%-*}]}}" --compiled
  done | xargs -0 -n 7 -P 2 "$checkout/lab/e2e" | tee "$results" || status=1
  echo
  awk '$2 ~ /^(pass|skip|FAIL)$/ { n[$2]++ } $2 == "FAIL"
    END { printf "End-to-end: %d passed, %d failed, %d skipped\n", n["pass"], n["FAIL"], n["skip"] }' "$results"
  ((status == 0)) || say "a run failed: the transcripts are in lab/target/logs"
  return "$status"
}
