package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Running;

/** A step's own JVM dies while the tasks run. */
class LostJvmIT extends FaultCase {
  private static final String STEP = "srun sh -c 'echo $PPID >stepd; echo running; await go'";

  private void expectAnotherToFinish(Running step) {
    cluster.await("grep -q 'embedded JVM (the last one was lost)' /var/log/slurm/node1.log");
    release();
    assertThat(step.finish().succeeds().output()).isEqualTo("running");
    cluster.assertIdle();
    assertThat(cluster.slurmdLog()).doesNotContainPattern("stepfence: .*(failed|error)");
    cluster.await("! pgrep -x 'java|slurmstepd'");
  }

  @Test
  void slurmstepdOutlivesACrashOfTheJvmInIt() {
    cluster.setup("host=embedded");
    Running step = cluster.start("alice", STEP).awaitOutput("running");

    // A signal to a thread's id goes to that thread.
    cluster
        .root("kill -SEGV $(grep -lx 'VM Thread' /proc/$(<stepd)/task/*/comm | cut -d/ -f5)")
        .succeeds();

    expectAnotherToFinish(step);
    cluster.root("rm /run/stepfence/hs_err_$(<stepd).log").succeeds();
  }

  @Test
  void aJvmInItsOwnProcessIsReplaced() {
    cluster.setup("host=embedded", "slurm=LaunchParameters=slurmstepd_memlock_all");
    Running step = cluster.start("alice", STEP).awaitOutput("running");

    cluster.root("kill -KILL $(pgrep -x java)").succeeds();

    expectAnotherToFinish(step);
  }

  // With the user's euid, a slurmstepd that locks its memory cannot map any more.
  @Test
  void aJvmThatGreetsWhileSlurmstepdCannotMapMemoryLosesNoStep()
      throws IOException, InterruptedException {
    cluster.setup("host=embedded", "slurm=LaunchParameters=slurmstepd_memlock_all");
    installGate();
    Running step = holdBefore("user_init", "srun echo running");

    // It reads its socket only after it has greeted.
    cluster.await("grep -q unix_stream /proc/$(pgrep -x java)/task/*/wchan");
    release();

    assertThat(step.finish().succeeds().output()).isEqualTo("running");
  }
}
