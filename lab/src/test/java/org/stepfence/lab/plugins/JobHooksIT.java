package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Lab;

/** slurmd runs a process for each job's prolog and epilog only where a plugin has those hooks. */
class JobHooksIT extends PluginCase {
  private static final int BURST = 250;
  private static final String SCRATCH = "Plugin=" + EXAMPLES + "scratch.jar root=/lab/scratch";

  @BeforeEach
  void startSlurmdWithNoPlugin() {
    cluster.setup(
        "slurm=SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,default_queue_depth=1000;SlurmdDebug=debug");
    cluster.root("mkdir -m 755 scratch").succeeds();
    restartSlurmd();
  }

  private void restartSlurmd() {
    cluster
        .root("lab-daemon stop slurmd; : >/var/log/slurm/node1.log; lab-daemon start slurmd")
        .succeeds();
    cluster.await("grep -q 'slurmd started' /var/log/slurm/node1.log");
  }

  private void runBurst() {
    assumeTrue(Lab.service(), "this many JVMs cannot start together within their deadline");
    String array =
        cluster
            .alice(
                "sbatch --parsable -H -a 1-%d -o /dev/null --wrap ': >up.$SLURM_JOB_ID; exec sleep 999'"
                    .formatted(BURST))
            .succeeds()
            .output();
    cluster.root("scontrol release " + array).succeeds();

    cluster.await("set -- up.*; (($# == " + BURST + "))");
    cluster.root("scancel " + array).succeeds();
    cluster.assertIdle();
  }

  @Test
  void aBurstOfJobsAllStartAndAllLeaveWithNoProcessForAHook() {
    runBurst();

    cluster.root("grep -E 'spank (pro|epi)log' /var/log/slurm/node1.log").fails();
    assertThat(cluster.root("ls /run/stepfence/node1/jobs").lines())
        .noneMatch(job -> cluster.root("test -e up." + job).status() == 0);
  }

  @Test
  void theyAlsoDoWhereAPluginHasTheHooks() {
    cluster.config(SCRATCH);
    restartSlurmd();
    runBurst();

    for (String hook : List.of("prolog", "epilog")) {
      assertThat(
              cluster
                  .root("grep -c 'calling .* spank " + hook + "' /var/log/slurm/node1.log")
                  .output())
          .isEqualTo(Integer.toString(BURST));
    }
    assertThat(cluster.root("ls scratch").output()).isEmpty();
  }

  @Test
  void aPluginThatIsAddedLaterGetsItsHooksWithNoRestart() {
    cluster.config(SCRATCH);

    assertThat(cluster.alice("srun sh -c 'stat -c %U $SCRATCH'").succeeds().output())
        .isEqualTo("alice");
    cluster.assertIdle();
    assertThat(cluster.root("ls scratch").output()).isEmpty();
  }

  @Test
  void whereSlurmdCannotSeeTheEditTheFirstStepTellsIt() {
    cluster
        .root("sed -i 's|Enforce=no|& ; %s|' /etc/slurm/plugstack.conf".formatted(SCRATCH))
        .succeeds();
    cluster.alice("srun true");

    assertThat(cluster.alice("srun sh -c 'stat -c %U $SCRATCH'").succeeds().output())
        .isEqualTo("alice");
  }
}
