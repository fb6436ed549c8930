# shellcheck shell=bash
# What every lab command shares: the cache, progress lines and the tools of this machine.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${STEPFENCE_LAB_CACHE:-/var/cache/stepfence-lab}
export checkout cache

say() { printf 'lab: [%3ds] %s\n' "$SECONDS" "$*" >&2; }

die() {
  printf 'lab: %s\n' "$*" >&2
  exit 2
}

# Prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}

# Mounts, namespaces and apt all need root.
become_root() {
  ((EUID == 0)) || exec sudo --preserve-env=STEPFENCE_LAB_CACHE,STEPFENCE_LAB_OWNER,JAVA_HOME "$0" "$@"
}

# need COMMAND=PACKAGE...: installs the package of each command or file that is missing.
need() {
  local pair missing=()
  for pair; do
    [[ -e ${pair%=*} && $pair == /* ]] || command -v "${pair%=*}" >/dev/null || missing+=("${pair#*=}")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  locked apt apt-get -qq update
  DEBIAN_FRONTEND=noninteractive locked apt apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# locked NAME COMMAND...: runs the command while no other lab holds NAME.
locked() {
  mkdir -p "$cache"
  (
    flock 8
    "${@:2}"
  ) 8>"$cache/$1.lock"
}

# select_cluster NAME: sets $name and $state, the folder that lives as long as the cluster.
select_cluster() {
  [[ ${1:-} =~ ^[a-z0-9][a-z0-9-]{0,39}$ ]] ||
    die "bad cluster name '${1:-}': use up to 40 lower-case letters, digits and dashes"
  name=$1 state=$cache/clusters/$1
}

is_up() { [[ -e $state/alive ]] && ! flock --nonblock --shared "$state/alive" true; }

require_up() { is_up || die "no cluster '$name' is up: start it with '$0 up $name ...'"; }

# Takes the cluster's name. Descriptor 7 then marks it alive for as long as a process holds it.
claim_name() {
  ! is_up || die "cluster '$name' is already up: end it with '$0 down $name'"
  rm -rf --one-file-system "$state"
  mkdir -p "$state"
  exec 7>"$state/alive"
  flock 7
}

# supervise COMMAND...: runs the cluster's main process in the background, and ends it and
# removes its state when it exits, on 'down', or when process $STEPFENCE_LAB_OWNER is gone.
supervise() {
  # shellcheck disable=SC2016
  setsid bash -c '
    state=$1 owner=$2
    echo $$ >"$state/supervisor"
    "${@:3}" &
    tail --pid="$owner" -f /dev/null &
    trap "kill -KILL \$(jobs -p); wait; mv $state/log $state.log; rm -rf --one-file-system $state" EXIT
    wait -n' supervisor "$state" "${STEPFENCE_LAB_OWNER:-1}" "$@" </dev/null &>>"$state/log" &
  exec 7>&-
}

down() {
  is_up || return 0
  local alive
  exec {alive}<"$state/alive"
  kill "$(<"$state/supervisor")"
  flock --shared "$alive"
  say "$name is down"
}

# Prints the path of the package for a suite: the given one, or one built from the checkout.
package_for() {
  if [[ $2 == build ]]; then
    say "building the package for $1"
    local options=("$1")
    [[ $1 != *-* ]] || options=("--arch=${1#*-}" "${1%-*}")
    "$checkout/packaging/build-deb" "${options[@]}" | tail -n 1
  else
    realpath -e "$2"
  fi
}
