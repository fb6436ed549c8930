package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Job;
import org.stepfence.lab.Running;

/** The node service is killed, stopped or restarted just before each of slurmstepd's hooks. */
class LostServiceIT extends FaultCase {
  private static final List<String> BEFORE_LAUNCH = List.of("init", "user_init", "task_post_fork");
  private static final List<String> AFTER_LAUNCH = List.of("task_exit", "exit");
  private static final List<String> HOOKS =
      Stream.concat(BEFORE_LAUNCH.stream(), AFTER_LAUNCH.stream()).toList();
  private static final String OUTAGE = "/run/stepfence/service.lost";
  private static final String STEP = "srun -Q -n2 " + PRINT_LIMIT;

  @BeforeEach
  void useAShortDeadline() throws IOException, InterruptedException {
    cluster.setup("host=auto");
    shimArgument("deadline=9");
    installGate();
  }

  @AfterEach
  void letTheServiceRun() {
    cluster.root("touch go; kill -CONT " + SERVICE);
  }

  private void expectAWholeLife(String hook, Running step) {
    release();
    assertThat(step.finish().succeeds().lines()).as(hook).containsExactly("400", "400");
    cluster.assertIdle();
    assertThat(cluster.slurmdLog()).as(hook).doesNotContain("error: stepfence", "failed");
  }

  @Test
  void whenItIsKilledAndStaysAwayTheStepEmbeds() {
    for (String hook : HOOKS) {
      cluster.root("lab-daemon start stepfence").succeeds();
      Running step = holdBefore(hook, STEP);
      killService();

      expectAWholeLife(hook, step);
      assertThat(cluster.slurmdLog()).as(hook).contains(".0] stepfence: host: embedded JVM");
    }
  }

  @Test
  void runningEndingAndNewStepsAllWaitForItsReturnAndStartNoJvm() {
    cluster.root("sed -i 's/deadline=9/deadline=54/' /etc/slurm/plugstack.conf").succeeds();
    Job job = salloc("--mem 400");
    Running stays = runUntil(job, "end");
    Running ends = runUntil(job, "gone");

    killService();
    Running starts = job.start("srun -Q --overlap " + PRINT_LIMIT);
    // Longer than any other wait for the service.
    cluster.root("touch gone; sleep 7; lab-daemon start stepfence").succeeds();

    ends.finish().succeeds();
    assertThat(starts.finish().succeeds().lines()).containsExactly("400");
    cluster.awaitInLog(".0] stepfence: host: node service", 2);
    cluster.root("touch end").succeeds();
    stays.finish().succeeds();
    job.end();
    cluster.assertIdle();
    assertThat(cluster.slurmdLog()).doesNotContain("embedded JVM", "error: stepfence", "failed");
    cluster.root("test ! -e " + OUTAGE).succeeds();
  }

  @Test
  void whileItStaysAwayOnlyAStepThatEndsStartsAJvmAndTheOthersReconnect() {
    Job job = salloc("--mem 400");
    Running stays = runUntil(job, "end");
    Running ends = runUntil(job, "gone");

    killService();
    cluster.root("touch gone").succeeds();
    ends.finish().succeeds();
    cluster.awaitInLog(".1] stepfence: host: embedded JVM", 1);
    cluster.root("lab-daemon start stepfence").succeeds();

    cluster.awaitInLog(".0] stepfence: host: node service", 2);
    cluster.root("touch end").succeeds();
    stays.finish().succeeds();
    job.end();
    cluster.assertIdle();
    assertThat(cluster.slurmdLog())
        .containsOnlyOnce("embedded JVM")
        .doesNotContain("error: stepfence", "failed");
  }

  @Test
  void aStepWhoseOwnJvmCannotStartStillReturnsToIt() {
    Job job = salloc("--mem 400 -n2");
    Running step =
        job.start("srun -Q -l -n2 sh -c 'echo running; await end$SLURM_PROCID'")
            .awaitOutput("0: running")
            .awaitOutput("1: running");
    String jar = "/usr/lib/stepfence/lib/spank-bridge.jar";
    try {
      cluster.root("mv %s aside.jar".formatted(jar)).succeeds();
      killService();
      cluster.root("touch end0").succeeds();
      cluster.awaitInLog("stepfence: task_exit failed: the JVM did not start", 1);
    } finally {
      cluster.root("mv aside.jar " + jar).succeeds();
    }

    cluster.root("lab-daemon start stepfence").succeeds();

    cluster.awaitInLog(".0] stepfence: host: node service", 2);
    cluster.root("touch end1").succeeds();
    step.finish().succeeds();
    job.end();
    assertThat(cluster.slurmdLog()).doesNotContain("error: stepfence").containsOnlyOnce("failed");
  }

  private static Running runUntil(Job job, String file) {
    Running step = job.start("srun -Q --overlap sh -c 'echo running; await %s'".formatted(file));
    step.awaitOutput("running");
    return step;
  }

  @Test
  void whenItIsRestartedAForcedStepReconnects() {
    switchHost("service");
    for (String hook : List.of("task_post_fork", "task_exit", "exit")) {
      Running step = holdBefore(hook, STEP);
      killService();
      cluster.root("lab-daemon start stepfence").succeeds();

      expectAWholeLife(hook, step);
      assertThat(
              cluster
                  .slurmdLog()
                  .lines()
                  .filter(l -> l.contains(".0] stepfence: host: node service")))
          .as(hook)
          .hasSize(2);
    }
  }

  @Test
  void aLaunchThatItTookAndNeverAnsweredIsTriedAgain() {
    cluster.config("Plugin=/usr/share/stepfence/examples/renice.jar");
    for (String host : List.of("service", "auto")) {
      switchHost(host);
      Running step = holdBefore("task_post_fork", STEP);

      killItWithTheLaunchUnanswered();
      if (host.equals("service")) {
        cluster.root("lab-daemon start stepfence").succeeds();
      }

      expectAWholeLife(host, step);
    }
    assertThat(cluster.slurmdLog()).contains(".0] stepfence: host: embedded JVM");
  }

  private void killItWithTheLaunchUnanswered() {
    cluster.root("kill -STOP " + SERVICE).succeeds();
    release();
    cluster.await("ss -xH src %s | awk '$3 > 0' | grep .".formatted(SOCKET));
    killService();
  }

  @Test
  void whenItIsStoppedOutsideTheLaunchTheStepEmbeds() {
    for (String hook : List.of("init", "task_exit", "exit")) {
      Running step = holdBefore(hook, STEP);
      cluster.root("kill -STOP " + SERVICE).succeeds();

      expectAWholeLife(hook, step);
      assertThat(cluster.slurmdLog()).as(hook).contains(".0] stepfence: host: embedded JVM");
      cluster.root("kill -CONT " + SERVICE).succeeds();
    }
  }

  @Test
  void whenItIsStoppedDuringTheLaunchThatJobAloneFailsAndItsLateMessageIsDropped() {
    holdBefore("task_post_fork", "sbatch -Q -o out --wrap 'touch ran'");
    cluster.root("kill -STOP " + SERVICE).succeeds();
    release();

    cluster.assertIdle();
    cluster
        .root("test ! -e ran && cat out")
        .succeeds()
        .prints("stepfence: the JVM did not answer in time");
    cluster.root("kill -CONT " + SERVICE).succeeds();
    assertThat(cluster.alice(STEP).succeeds().lines()).containsExactly("400", "400");
    cluster.root("cat /var/log/stepfence.out").neverPrints(".batch would get");
  }

  @Test
  void aCancelledLaunchOnAStoppedServiceEndsWithinSlurmsDefaultTimeouts() {
    cluster.root("sed -i 's/ deadline=9//' /etc/slurm/plugstack.conf").succeeds();
    holdBefore("task_post_fork", "sbatch -Q --wrap 'touch ran'");
    cluster.root("kill -STOP " + SERVICE).succeeds();
    release();

    cluster.alice("scancel --me").succeeds();

    cluster.assertIdle();
    cluster.root("test ! -e ran").succeeds();
  }

  @Test
  void aPoliteStopWaitsForTheLaunchThatIsUnderWay() {
    switchHost("service");
    Running step = holdBefore("task_post_fork", "srun -Q sh -c 'echo running; await end'");

    cluster
        .root(
            "kill %s; while [ -e %s ]; do sleep 0.02; done; test -e %s && touch go"
                .formatted(SERVICE, SOCKET, OUTAGE))
        .succeeds();

    step.awaitOutput("running");
    cluster.root("lab-daemon stop stepfence; lab-daemon start stepfence; touch end").succeeds();
    assertThat(step.finish().succeeds().output()).isEqualTo("running");
    cluster.assertIdle();
  }
}
