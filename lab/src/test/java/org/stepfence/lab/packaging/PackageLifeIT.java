package org.stepfence.lab.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** dpkg on a live node, under systemd. The lab leaves its package in /root. */
@Tag("packaging")
class PackageLifeIT extends GuestCase {
  // make-cds takes minutes under emulation, so it is left out here and tested natively.
  private static final String MAKE_CDS = "/usr/lib/stepfence/bin/make-cds";
  private static final String INSTALL =
      "dpkg -i --force-confmiss --path-exclude=" + MAKE_CDS + " /root/stepfence.deb";

  @BeforeEach
  void saveCds() {
    cluster.root("tar -cPf cds.tar /var/cache/stepfence " + MAKE_CDS).succeeds();
  }

  @AfterEach
  void restoreCds() {
    cluster.root("tar -xPf cds.tar").succeeds();
  }

  @Test
  void anUpgradeKeepsRunningJobsFencedAndTheAdminsRules() {
    cluster.setup("host=auto");
    cluster.config("JobMemoryCapPerNode=200");
    Running job = cluster.start("alice", "srun --mem=1000 sh -c 'hog -r ready 20 go; hog 300'");
    cluster.root("await ready").succeeds();
    String holder = pidOf("stepfence-jobs");
    String service = pidOf("stepfence");

    cluster.root(INSTALL).succeeds().prints("Unpacking stepfence", " over ");

    assertThat(pidOf("stepfence-jobs")).isEqualTo(holder).isNotEqualTo("0");
    assertThat(pidOf("stepfence")).isNotIn(service, "0");
    cluster.root("touch go");
    Result ended = job.finish().fails().prints("hog 20 ok").neverPrints("hog 300 ok");
    assertThat(ended.told()).contains("It hit the site's cap of 200 MiB");
    assertThat(cluster.alice("srun --mem=1000 printenv STEPFENCE_JOB_MEM").lines()).endsWith("200");
    cluster.assertIdle();
  }

  @Test
  void aPurgeLeavesNothingAndAFreshInstallStartsTheUnitsButLeavesSlurmAlone() {
    cluster.alice("srun true").succeeds();
    cluster.awaitEmptyQueue();
    cluster.setup("host=none");
    try {
      cluster.root("dpkg --purge stepfence").succeeds().neverPrints("warning");

      Result left =
          cluster.root(
              "find /etc /run/stepfence /usr/bin /usr/lib/{stepfence,systemd,*/slurm-wlm}"
                  + " /usr/share/{stepfence,man,doc,bash-completion} /var/{cache,lib,log}"
                  + " -iname '*stepfence*' 2>/dev/null");
      assertThat(left.lines()).isEmpty();
      assertThat(units("is-active")).isEqualTo("inactive\ninactive");
    } finally {
      cluster.root(INSTALL).succeeds();
    }

    assertThat(units("is-active")).isEqualTo("active\nactive");
    assertThat(units("is-enabled")).isEqualTo("enabled\nenabled");
    cluster.root("test -s /etc/slurm/plugstack.conf.d/stepfence.conf").succeeds();
    cluster.alice("srun env").succeeds().neverPrints("STEPFENCE_");
  }

  private String pidOf(String unit) {
    return cluster.root("lab-daemon pid " + unit).succeeds().output();
  }

  private String units(String question) {
    return cluster.root("systemctl " + question + " stepfence stepfence-jobs").output();
  }
}
