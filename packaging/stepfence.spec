# rpmbuild -tb stepfence-VERSION-ARCH.tar.gz, on a machine with the Slurm that the nodes run.
# For a Slurm outside /usr, define slurm_prefix and slurm_plugins.
# For one that is not the RPMs slurm and slurm-devel, give --without slurm_rpms.
%bcond_without slurm_rpms
%{!?slurm_prefix: %global slurm_prefix /usr}
%{!?slurm_plugins: %global slurm_plugins %{_libdir}/slurm}

# Slurm loads only plugins that were built for its own release, such as 25.11.
%global slurm_release %(number=$(awk '$2 == "SLURM_VERSION_NUMBER" {print $3}' %{slurm_prefix}/include/slurm/slurm_version.h); printf '%%d.%%02d' $((number >> 16)) $((number >> 8 & 255)))
%global home /usr/lib/stepfence
%global units stepfence-jobs.service stepfence.service

%global debug_package %{nil}
%global __jar_repack %{nil}
%global __provides_exclude_from ^%{home}/

Name:           stepfence
Version:        @VERSION@
Release:        @RELEASE@.slurm%{slurm_release}%{?dist}
Summary:        cgroup limits for Slurm's users, jobs, steps and tasks
License:        LicenseRef-not-chosen
Source0:        %{name}-%{version}-%{_arch}.tar.gz

BuildRequires:  gcc make zlib-devel
BuildRequires:  (java-17-openjdk-devel or java-21-openjdk-devel or java-25-openjdk-devel)
%if %{with slurm_rpms}
BuildRequires:  slurm-devel
Requires:       slurm >= %{slurm_release}
Requires:       slurm < %{slurm_release}.99
%endif
# The shim loads it only for a plugin's jar, so rpmbuild does not see the need.
Requires:       zlib
# For setpriv, which util-linux-core lacks.
Requires:       util-linux
Requires:       (java-17-openjdk-headless or java-21-openjdk-headless or java-25-openjdk-headless)

%description
stepfence is a SPANK plugin that fences every job in a cgroup tree, enforces
limits that the scheduler cannot express, and tells users which limit ended
their job. Slurm does not load it until the line in
/usr/share/stepfence/plugstack.conf is added to its plugstack.conf.

%prep
%setup -q

%install
DESTDIR=%{buildroot} ./install --prefix=/usr --slurm=%{slurm_prefix} --plugin-dir=%{slurm_plugins}
rm -r %{buildroot}%{home}/c-shim %{buildroot}%{home}/bin/build-shim
# So that rpm finds the libraries that it needs.
chmod 755 %{buildroot}%{slurm_plugins}/spank_stepfence.so

%post
if [ "$1" = 1 ]; then
  systemctl --quiet enable %{units} || :
fi

# Also runs when this package is installed or upgraded. A CDS archive fits one build of the JVM.
%transfiletriggerin -- /usr/lib/jvm %{home}
%{home}/bin/make-cds >/dev/null || echo "stepfence: made no CDS archive, so JVMs will start more slowly" >&2
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  systemctl try-restart stepfence.service stepfence-size.service || :
  # The holder is never restarted: running jobs live in its cgroup.
  for unit in %{units}; do
    if systemctl --quiet is-enabled $unit; then systemctl start $unit || :; fi
  done
fi

%preun
if [ "$1" = 0 ]; then
  systemctl --quiet disable %{units} stepfence-size.service stepfence-metrics.timer || :
  if [ -d /run/systemd/system ]; then
    systemctl stop stepfence.service stepfence-size.service stepfence-metrics.timer || :
    # The holder refuses a stop. Ending its one process leaves running jobs alone.
    systemctl kill --kill-who=main stepfence-jobs.service 2>/dev/null || :
  fi
fi

%postun
if [ "$1" = 0 ]; then
  rm -rf /var/cache/stepfence /var/lib/stepfence /var/lib/prometheus/node-exporter/stepfence.prom
  if [ -d /run/systemd/system ]; then systemctl daemon-reload || :; fi
fi

%files
%dir /etc/stepfence
%config(noreplace) /etc/stepfence/plugin.conf
%config(noreplace) /etc/logrotate.d/stepfence
%{slurm_plugins}/spank_stepfence.so
%{home}
/usr/bin/stepfence
/usr/lib/systemd/system/stepfence*
/usr/share/stepfence
/usr/share/bash-completion/completions/stepfence
/usr/share/man/man1/stepfence*
%doc /usr/share/doc/stepfence
