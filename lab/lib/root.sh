# shellcheck shell=bash disable=SC2154
# The root file system of a cluster: a cached Debian, with a throwaway overlay on top.

# shellcheck source=lab/lib/arm.sh
source "$checkout/lab/lib/arm.sh"

on_arm() { [[ $suite == *-arm64 ]]; }

# build SUITE: makes the cached root, unless it is there, and sets $cached_root.
build() {
  local java recipe
  case ${1:-} in
    bookworm) java=17 ;;
    trixie) java=21 ;;
    trixie-arm64)
      build_arm
      return
      ;;
    *) die "unknown suite '${1:-}': use bookworm, trixie or trixie-arm64" ;;
  esac
  local packages=(linux-image-cloud-amd64 systemd-sysv dbus udev kmod procps iproute2 openssh-server
    slurmd slurmctld slurm-client munge python3 logrotate "openjdk-$java-jre-headless"
    openmpi-bin mpich)
  # Every guest's disk is a copy of the root. MPI's launchers need neither MPICH's library nor the
  # GPU compiler behind it, which are 280 MB.
  local unwanted=('/usr/share/'{doc,locale}'/*' '/usr/lib/*/lib'{mpich,amdhip64,amd_comgr,LLVM-17,z3}'.so*')
  recipe=(--variant=apt --include="${packages[*]}" --dpkgopt=force-unsafe-io
    "${unwanted[@]/#/--dpkgopt=path-exclude=}")
  # Another recipe gets another root, because running clusters have the old one mounted.
  cached_root=$cache/root-$1-$(md5sum <<<"${recipe[*]}" | cut -c 1-8)
  need mmdebstrap=mmdebstrap gcc=gcc /usr/include/stdio.h=libc6-dev ip=iproute2
  locked "${cached_root##*/}" bootstrap "$1" "${recipe[@]}"
}

debian_mirror() {
  locked apt apt-get -qq update >&2
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep . ||
    die "apt knows no Debian mirror: add one to its sources"
}

# bootstrap SUITE OPTION...
bootstrap() {
  local root=$cached_root mirror
  [[ ! -d $root ]] || return 0
  mirror=$(debian_mirror)
  say "making a Debian $1 root in $root (about a minute, once)"
  rm -rf --one-file-system "$root.part"
  INITRD=No mmdebstrap --quiet "${@:2}" "$1" "$root.part" "$mirror"
  mv "$root.part" "$root"
}

# Reads the options of 'up'. What is left, KEY=VALUE, is for lab-setup.
# shellcheck disable=SC2034 # only a guest reads numa and counting
parse_options() {
  package='' slurm_prefix='' numa='' counting='' extra_packages=() overlays=() settings=()
  while (($#)); do
    case $1 in
      --package=*) package=$(package_for "$suite" "${1#*=}") ;;
      --with=*) IFS=, read -ra extra_packages <<<"${1#*=}" ;;
      --overlay=*) overlays+=("$(realpath -e "${1#*=}")") ;;
      --slurm=*) slurm_prefix=$(realpath -e "${1#*=}") ;;
      --numa) numa=yes ;;
      --count-instructions) counting=yes ;;
      [a-z]*=*) settings+=("$1") ;;
      *) die "unknown option '$1': run $0 with no arguments for the list" ;;
    esac
    shift
  done
  if on_arm && [[ $slurm_prefix${extra_packages[*]} ]]; then
    die "cannot add packages or a Slurm to $suite, whose programs this machine cannot run: leave out --with and --slurm"
  fi
}

# Mounts and fills $root. Call it in a private mount namespace.
assemble_root() {
  local scratch=$state/scratch overlay tool cc=gcc
  root=$scratch/root
  mkdir "$scratch"
  mount -t tmpfs -o mode=755 tmpfs "$scratch"
  mkdir "$scratch"/{upper,work,root}
  mount -t overlay overlay -o "lowerdir=$cached_root,upperdir=$scratch/upper,workdir=$scratch/work" "$root"
  mount -t proc proc "$root/proc"
  mount --rbind /dev "$root/dev"
  mount -t tmpfs tmpfs "$root/dev/shm"

  copy_over "$checkout/lab/node"
  ! on_arm || cc=aarch64-linux-gnu-gcc
  for tool in "$checkout"/lab/tools/*.c; do
    "$cc" -static -O2 -Wall -Wextra -Werror -o "$root/usr/local/bin/$(basename "$tool" .c)" "$tool"
  done
  # Packages start no services here: this is not their machine yet.
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
  in_root useradd --create-home --shell /bin/bash --uid 1500 alice
  in_root useradd --create-home --shell /bin/bash --uid 1501 bob
  ((${#extra_packages[@]} == 0)) || add_packages
  [[ -z $package ]] || add_stepfence
  [[ -z $slurm_prefix ]] || add_slurm
  for overlay in "${overlays[@]}"; do copy_over "$overlay"; done
  # An overlay may bring another JVM.
  [[ -z $package || ${#overlays[@]} == 0 ]] || in_root /usr/lib/stepfence/bin/make-cds >/dev/null
  in_root rm /usr/sbin/policy-rc.d
  echo node1 >"$root/etc/hostname"
  echo '127.0.0.1 localhost node1 node2' >"$root/etc/hosts"
  : >"$root/etc/resolv.conf"
}

clean_env=(env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8)

in_root() {
  set -- "${clean_env[@]}" DEBIAN_FRONTEND=noninteractive "$@"
  if on_arm; then at_first_boot "$@"; else chroot "$root" "$@"; fi
}

# What is copied in belongs to root, and only root can write it.
unpack=(tar --extract --no-same-owner --no-overwrite-dir --keep-directory-symlink --touch)

copy_over() { tar -C "$1" --mode=go-w -c . | "${unpack[@]}" -C "$root"; }

add_packages() {
  say "adding ${extra_packages[*]}"
  cp /etc/hosts /etc/resolv.conf "$root/etc/"
  apt-config dump Acquire::http Acquire::https >"$root/etc/apt/apt.conf.d/lab"
  in_root apt-get -qq update
  in_root apt-get -qq install --no-install-recommends "${extra_packages[@]}" >/dev/null
  in_root apt-get clean
}

add_stepfence() {
  say "installing ${package##*/}"
  cp "$package" "$root/root/stepfence.deb"
  in_root SYSTEMD_LOG_LEVEL=warning dpkg --force-confold -i /root/stepfence.deb >/dev/null
}

# Puts the Slurm under $slurm_prefix ahead of Debian's, with a shim built against its headers.
add_slurm() {
  local program java_home
  say "adding the Slurm in $slurm_prefix"
  mkdir -p "$root$slurm_prefix"
  cp -a "$slurm_prefix/." "$root$slurm_prefix"
  rm -rf "${root:?}$slurm_prefix/etc"
  ln -s /etc/slurm "$root$slurm_prefix/etc"
  for program in "$slurm_prefix"/{bin,sbin}/*; do
    ln -sf "$program" "$root/usr${program#"$slurm_prefix"}"
  done
  # Such a build may lack systemd's readiness protocol.
  for program in slurmd slurmctld; do
    sed -i 's/^Type=notify/Type=simple/; s/--systemd/-D/' "$root/usr/lib/systemd/system/$program.service"
  done
  [[ $package ]] || return 0
  java_home=${JAVA_HOME:-$(dirname "$(dirname "$(realpath "$(command -v javac)")")")}
  make -s -C "$checkout/c-shim" SLURM_INCLUDE="$slurm_prefix/include" JAVA_HOME="$java_home" \
    STEPFENCE_HOME=/usr/lib/stepfence BUILD="$state/shim"
  install -m 644 "$state/shim/spank_stepfence.so" "$root$slurm_prefix/lib/slurm/"
}

# copy SOURCE DESTINATION: a file, or a folder's contents, into a running cluster.
copy() {
  (($# == 2)) || usage
  [[ -e $1 ]] || die "cannot copy '$1': it does not exist"
  if [[ -d $1 ]]; then
    tar -C "$1" --mode=go-w -c . | run "mkdir -p ${2@Q} && ${unpack[*]} -C ${2@Q}"
  else
    local mode
    mode=$(stat -L -c %a "$1")
    run "install -D -m $mode /dev/stdin ${2@Q} && chmod go-w ${2@Q}" <"$1"
  fi
}

# install_package [DEB]: into a running cluster; by default one built from the checkout.
install_package() {
  local deb
  deb=$(package_for "$(<"$state/suite")" "${1:-build}")
  copy "$deb" /root/stepfence.deb
  run dpkg --force-confold -i /root/stepfence.deb
}
