package org.stepfence.lab.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.NativeCase;
import org.stepfence.lab.Result;

/**
 * SchedMD's own Debian packages. Stand-ins have their names, their form of version and their
 * conflicts with the installed packages, and Debian's Slurm runs with their plugin folder.
 */
class SchedMdPackagesIT extends NativeCase {
  @BeforeEach
  void needDebiansSlurm() {
    assumeTrue(System.getProperty("lab.slurm") == null, "the package is for Debian's Slurm");
  }

  @Test
  void aptKeepsThePackageBesideTheirsOfTheSameReleaseAndOfNoOther() {
    String version = cluster.root("srun --version").find(" (\\d+\\.\\d+\\.\\d+)") + "-1";

    switchTo(version)
        .succeeds()
        .prints("Remv slurm-wlm-basic-plugins", "Inst slurm-smd-slurmd")
        .neverPrints("Remv stepfence");
    for (String other : new String[] {"21.08.8-1", "26.05.4-1"}) {
      switchTo(other).fails().prints("unmet dependencies");
    }
  }

  @Test
  void slurmFindsTheShimInTheirPluginFolder() {
    String debian = cluster.root("echo /usr/lib/*/slurm-wlm").output();
    String theirs = debian.replace("-wlm", "");
    cluster
        .root(
            "find %s -name '*.so' ! -name 'spank_stepfence*' -exec ln -st %s {} +"
                .formatted(debian, theirs))
        .succeeds();
    try {
      cluster.setup("slurm=PluginDir=" + theirs);
      cluster.config("Plugin=/usr/share/stepfence/examples/renice.jar");

      assertThat(cluster.alice("srun --renice=7 nice").succeeds().output()).isEqualTo("7");
      cluster.root("stepfence check").prints(theirs + "/spank_stepfence.so is built for Slurm");
    } finally {
      cluster.awaitEmptyQueue();
      cluster.setup();
      cluster.root("find " + theirs + " -type l ! -name 'spank_stepfence*' -delete").succeeds();
    }
  }

  private Result switchTo(String version) {
    String common = "Depends: munge, slurm-smd (= " + version + ")\n";
    standIn("slurm-smd", version, "Depends: munge\nConflicts: slurm-wlm, slurm-wlm-basic-plugins");
    standIn("slurm-smd-slurmd", version, common + "Conflicts: slurmd");
    standIn("slurm-smd-client", version, common + "Conflicts: slurm-client");
    return cluster.root("apt-get --simulate install ./slurm-smd*.deb stepfence");
  }

  private void standIn(String name, String version, String relations) {
    cluster.root("mkdir -p -m 755 " + name + "/DEBIAN").succeeds();
    cluster.write(
        name + "/DEBIAN/control",
        "Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: lab\nDescription: stand-in\n%s\n"
            .formatted(name, version, relations));
    cluster.root("dpkg-deb --build " + name).succeeds();
  }
}
