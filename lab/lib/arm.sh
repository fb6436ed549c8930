# shellcheck shell=bash disable=SC2154
# The arm64 guest. This machine cannot run its programs, so what others do in a chroot, it does
# in QEMU, as process 1.

# The default model emulates pointer authentication, which is several times slower.
arm_qemu=(qemu-system-aarch64 -machine "virt,gic-version=3" -accel "tcg,thread=single" -cpu cortex-a72)

# Makes the cached root, unless it is there, and sets $cached_root.
build_arm() {
  local packages=(linux-image-cloud-arm64 mawk systemd-sysv dbus udev kmod procps iproute2
    openssh-server slurmd slurmctld slurm-client munge python3-minimal logrotate openjdk-21-jre-headless)
  cached_root=$cache/root-trixie-arm64-$(md5sum <<<"${packages[*]}" | cut -c 1-8)
  need mmdebstrap=mmdebstrap qemu-system-aarch64=qemu-system-arm mke2fs=e2fsprogs \
    aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu /usr/aarch64-linux-gnu/include/stdio.h=libc6-dev-arm64-cross
  locked "${cached_root##*/}" bootstrap_arm "${packages[*]}"
}

bootstrap_arm() {
  [[ ! -d $cached_root ]] || return 0
  local work=$cached_root.part mirror
  mirror=$(debian_mirror)
  say "making a Debian arm64 root in $cached_root (about ten minutes, once)"
  rm -rf --one-file-system "$work"
  mkdir -p "$work/configured"
  # shellcheck disable=SC2016 # the hook's argument
  mmdebstrap --quiet --variant=extract --architectures=arm64 --include='?essential' --include="$1" \
    --extract-hook='mkdir "$1/debs" && cp "$1"/var/cache/apt/archives/*.deb "$1/debs"' \
    trixie "$work/unpacked" "$mirror"
  # The kernel's files are in place, and it needs no initrd.
  rm -f "$work"/unpacked/debs/{linux-,initramfs-,dracut-,klibc-,libklibc}*
  install "$checkout/lab/lib/arm-configure" "$work/unpacked/configure"
  mke2fs -q -t ext4 -O ^has_journal,^metadata_csum -d "$work/unpacked" "$work/disk" 3G >/dev/null
  truncate -s 2G "$work/root.tar"
  "${arm_qemu[@]}" -m 2048 -nodefaults -display none -no-reboot -serial "file:$work/log" \
    -kernel "$work"/unpacked/boot/vmlinuz-* \
    -append 'root=/dev/nvme0n1 rootwait rw console=ttyAMA0 quiet mitigations=off norandmaps panic=-1 init=/configure' \
    -drive "file=$work/disk,if=none,id=disk,format=raw,cache=unsafe" -device nvme,drive=disk,serial=lab \
    -drive "file=$work/root.tar,if=virtio,format=raw,cache=unsafe"
  grep -q '^lab: configured' "$work/log" || die "cannot configure the arm64 root: see $work/log"
  tar -C "$work/configured" --numeric-owner -xf "$work/root.tar"
  mv "$work/configured" "$cached_root"
  rm -rf --one-file-system "$work"
}

# at_first_boot COMMAND...: stands in for a chroot.
at_first_boot() {
  [[ -e $root/lab-init ]] || install "$checkout/lab/lib/arm-init" "$root/lab-init"
  echo "${*@Q}" >>"$root/lab-first-boot"
}
