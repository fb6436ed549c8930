# shellcheck shell=bash disable=SC2034
# What the build-* scripts share. They print progress on stderr and their product's path on stdout.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
out=$top/packaging/target
cache=${STEPFENCE_BUILD_CACHE:-/var/cache/stepfence-build}
version=$(sed -n 's|^  <version>\(.*\)</version>$|\1|p' "$top/pom.xml")
SOURCE_DATE_EPOCH=$(date +%s -d "$(sed -n 's|.*outputTimestamp>\(.*\)</.*|\1|p' "$top/pom.xml")")
umask 022
mkdir -p "$out"

say() { echo "${0##*/}: $*" >&2; }

# Prints the script's opening comment.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# need COMMAND:DEBIAN-PACKAGE... installs the package of each missing command.
need() {
  local pair missing=()
  for pair; do
    command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    say "install these first (by their Debian names): ${missing[*]}"
    exit 1
  fi
  say "installing ${missing[*]}"
  as_root apt-get update -qq >&2 || say "going on with the package lists that apt has"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=600 "${missing[@]}" >&2
}

debian_mirror() {
  local mirror
  # shellcheck disable=SC2016 # apt's own variable
  local query=(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian')
  mirror=$("${query[@]}" | sed -n 1p)
  if [[ -z $mirror ]]; then
    as_root apt-get update -qq >&2 || true
    mirror=$("${query[@]}" | sed -n 1p)
  fi
  echo "${mirror:?apt knows no Debian mirror; add one to its sources}"
}

jdk_home() {
  local javac
  javac=$(readlink -f "$(command -v javac)")
  echo "${JAVA_HOME:-${javac%/bin/javac}}"
}

# assemble DIR REUSE lays out the tarball's tree, from which the packages are installed as well.
assemble() {
  local tree=$1 reuse=$2 dist=$top/cli/target/dist jar
  need javac:default-jdk-headless mvn:maven
  if [[ $reuse == no || ! -f $dist/lib/cli.jar ]]; then
    say "building the jars"
    local modules=cli pom
    for pom in "$top"/examples/*/pom.xml; do
      [[ -f $pom ]] && modules+=,examples/$(basename "${pom%/*}")
    done
    rm -rf "$dist"
    (cd "$top" && mvn -B -q -DskipTests -pl "$modules" -am package >&2)
  fi

  mkdir -p "$tree"/share/{stepfence/examples,doc/stepfence} "$tree/home/c-shim"
  cp -pR "$dist/." "$tree/home"
  cp -p "$top"/packaging/home-bin/* "$tree/home/bin"
  tar -C "$top/c-shim" --exclude=./{target,build,test,tests,make-cds} --exclude='./.?*' -c . |
    tar -C "$tree/home/c-shim" -x
  cp -pR "$top"/packaging/{install,etc,systemd} "$tree"
  for jar in "$top"/examples/*/target/*.jar; do
    [[ ! -f $jar ]] || cp -p "$jar" "$tree/share/stepfence/examples"
  done
}
