# shellcheck shell=bash disable=SC2034
# What the build-* scripts share. They print progress on stderr and their product's path on stdout.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
out=${STEPFENCE_BUILD_OUTPUT:-$top/packaging/target}
cache=${STEPFENCE_BUILD_CACHE:-/var/cache/stepfence-build}
version=$(sed -n 's|^  <version>\(.*\)</version>$|\1|p' "$top/pom.xml")
# It rises with each release, so that apt and dnf take the package for an upgrade.
released=("$top"/api-check/released/*.jar)
latest=${released[-1]##*/}
package_release=$((10#${latest%%-*} + 1))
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

# need COMMAND:DEBIAN-PACKAGE... installs the package of each missing command or file.
need() {
  local pair missing=()
  for pair; do
    [[ $pair == /* && -e ${pair%%:*} ]] || command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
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

# Makes man pages and bash completion from the command's own declarations, once for each cli.jar.
describe_command() {
  local lib=$top/cli/target/dist/lib made work main=org.stepfence.cli.Main
  made=$top/cli/target/help-$(sha256sum <"$lib/cli.jar" | cut -c-16)
  if [[ ! -d $made ]]; then
    need asciidoctor:asciidoctor
    say "generating the man pages"
    work=$(mktemp -d "$made.XXXXXX")
    local java=(java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "$lib/*:$top/cli/target/tools/*")
    mkdir -p "$work/share/bash-completion/completions"
    "${java[@]}" picocli.AutoComplete -o "$work/share/bash-completion/completions/stepfence" "$main" >&2
    sed -i '1{/^#!/d}' "$work/share/bash-completion/completions/stepfence"
    "${java[@]}" picocli.codegen.docgen.manpage.ManPageGenerator --exit -d "$work/adoc" "$main" >&2
    SOURCE_DATE_EPOCH=$SOURCE_DATE_EPOCH asciidoctor -b manpage -a mansource="stepfence $version" \
      -a manmanual=stepfence -D "$work/share/man/man1" "$work"/adoc/*.adoc >&2
    mv -T "$work" "$made" 2>/dev/null || rm -r "$work" # a build beside us was first
  fi
  cp -R "$made/share" "$1"
}

# copy_example FOLDER DIR gives the copy a pom that stands alone, as its own needs this checkout.
copy_example() {
  local name=${1##*/}
  mkdir "$2/$name"
  cp -R "$1/src" "$2/$name"
  sed "s/@NAME@/$name/" "$top/packaging/example-pom.xml" >"$2/$name/pom.xml"
}

# choose_machine NAME takes Debian's name or the kernel's, and sets $architecture and $machine to both.
choose_machine() {
  case $1 in
    amd64 | x86_64) architecture=amd64 machine=x86_64 ;;
    arm64 | aarch64) architecture=arm64 machine=aarch64 ;;
    *)
      say "cannot build for '$1': stepfence packs no native libraries for it; give --arch=amd64 or --arch=arm64"
      exit 1
      ;;
  esac
}

# assemble DIR REUSE lays out the tarball's tree, from which the packages are installed as well.
assemble() {
  local tree=$1 reuse=$2 dist=$top/cli/target/dist natives=$top/cli/target/natives pom
  need javac:default-jdk-headless mvn:maven
  if [[ $reuse == no || ! -f $dist/lib/cli.jar || ! -d $top/cli/target/tools || ! -d $natives ||
    ! -f $top/plugin-testkit/target/plugin-testkit.pom ]]; then
    say "building the jars"
    local modules=cli,plugin-testkit
    for pom in "$top"/examples/*/pom.xml; do modules+=,examples/$(basename "${pom%/*}"); done
    rm -rf "$dist"
    (cd "$top" && mvn -B -q -DskipTests -pl "$modules" -am package >&2)
  fi

  mkdir -p "$tree"/share/{stepfence/examples,doc/stepfence} "$tree/home/c-shim"
  cp -pR "$dist/." "$tree/home"
  cp -p "$natives/com/sun/jna/linux-${machine/_/-}"/*.so "$natives/jni/$machine-Linux"/*.so "$tree/home/native"
  echo "$machine" >"$tree/machine"
  cp -p "$top"/packaging/home-bin/* "$tree/home/bin"
  cp -pR "$top"/c-shim/{Makefile,exports.map,find-java.c,src} "$tree/home/c-shim"
  cp -pR "$top"/packaging/{install,etc,systemd} "$tree"
  sed "s/@VERSION@/$version/; s/@RELEASE@/$package_release/" "$top/packaging/stepfence.spec" \
    >"$tree/stepfence.spec"
  cp -pR "$top/packaging/monitoring" "$tree/share/stepfence"
  cp -p "$top"/examples/*/target/*.jar "$tree/share/stepfence/examples"
  cp -p "$top/plugin-testkit/target/plugin-testkit.jar" "$tree/share/stepfence"
  "$top/packaging/maven-repository" "$top" "$tree/share/stepfence/maven"
  for pom in "$top"/examples/*/pom.xml; do copy_example "${pom%/*}" "$tree/share/stepfence/examples"; done
  cp "$top"/docs/*.md "$top/CHANGELOG.md" "$top/packaging/debian/copyright" "$tree/share/doc/stepfence"
  describe_command "$tree"
}
