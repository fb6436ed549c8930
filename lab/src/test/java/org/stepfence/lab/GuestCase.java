package org.stepfence.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Tag;

/** A test of what the kernel enforces. */
@Tag("guest")
public abstract class GuestCase extends ClusterCase {
  /** A job's command that prints its own {@link Fence}. */
  protected static final String SHOW_FENCE = "lab-cgroups /proc/self";

  protected static void assumeService() {
    assumeTrue(Lab.service(), "only the node service chooses a victim");
  }

  /** A job of its own, with one hog, which holds its memory when this returns. */
  protected Hogs hog(String user, String name, String options, int mib) {
    Running srun = cluster.start(user, Hogs.command(name, 1, options, mib));
    return new Hogs(cluster, name, 1, srun).holding();
  }

  /** Runs a batch job to its end; the result has the job's output. */
  protected Result sbatch(String options, String script) {
    return outputOf(submit(options, script));
  }

  /** Gives the job's id. Its output goes to {@code batch.out}, unless the options say otherwise. */
  protected String submit(String options, String script) {
    return cluster.submit("-o batch.out " + options, script);
  }

  /** Waits for the job's end. */
  protected Result outputOf(String job) {
    cluster.awaitEndOf(job);
    return cluster.root("cat batch.out").succeeds();
  }

  protected static Fence fenceIn(Result result) {
    return new Fence(result.succeeds().output());
  }

  /** Once all jobs are over: idle nodes, and no process of a user or cgroup of ours. */
  protected void assertNothingLeft() {
    cluster.assertIdle();
    String left =
        "find /sys/fs/cgroup -path '*/stepfence*' -name 'uid_*' -prune; pgrep -a -u alice,bob";
    // A step's clean-up may outlast Slurm's record of it by a moment.
    String wait = "for _ in {1..20}; do [[ $(%s) ]] || exit; sleep 0.5; done; %1$s".formatted(left);
    assertThat(cluster.root(wait).output()).as("left behind").isEmpty();
  }
}
