package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Running;

/** Shared memory that outlives its job. */
@Tag("leftovers")
class LeftoversIT extends GuestCase {
  @AfterEach
  void removeWhatIsLeft() {
    cluster.root("umount /dev/shm/left.d/*mount; rm -rf /dev/shm/left.*; ipcrm --all=shm");
  }

  /** Slow, since each of our commands starts a JVM. */
  @Test
  @Tag("slow")
  void theCommandsShowFilesAndSegmentsWithTheirOwnerUntilTheyAreDeleted() {
    cluster.setup("slurm=PrologFlags=Contain");
    Running bob = cluster.start("bob", "srun --mem 100 segment 30");
    String job = submit("--mem 300", "fallocate -l 200M /dev/shm/left.data");
    bob.finish().succeeds();
    cluster.awaitEmptyQueue();

    cluster.root("stepfence report " + job).succeeds().prints("the job left 200 MiB");
    cluster
        .root("stepfence status")
        .prints("alice (1500) still hold 200 MiB", "bob (1501) still hold 30 MiB");
    cluster
        .root("rm /dev/shm/left.data && stepfence metrics")
        .prints("user=\"bob\"} " + (30 << 20))
        .neverPrints("alice");
  }

  @Test
  void filesAndSegmentsAreRecordedAndGoOnceTheirOwnerHasNoJobAndNoProcess() {
    if (!Lab.service()) {
      // An emulated JVM needs longer for the removal than a step's last hook has by default.
      cluster.setup("args=deadline=180", "slurm=UnkillableStepTimeout=240");
    }
    cluster.config("Leftovers=remove", "AllJobsMemoryCap=300");
    cluster
        .root(
            "cd /dev/shm; touch left.root; segment 1; install -d -o alice left.d/{,mount,bindmount} left.kept;"
                + " chown root left.kept; install -o alice /dev/null left.kept/data;"
                + " install -o daemon /dev/null left.d/other; chmod 777 left.d;"
                + " mount -t tmpfs tmpfs left.d/mount; install -o alice /dev/null left.d/mount/data;"
                + " mkdir left.kept/bound; install -o alice /dev/null left.kept/bound/data;"
                + " mount --bind left.kept/bound left.d/bindmount; ln -s left.kept left.link; chown -h alice left.link")
        .succeeds();
    Running login = cluster.start("alice", "await logout");
    String job = submit("--mem 300", "fallocate -l 200M /dev/shm/left.d/data");
    cluster.awaitEmptyQueue();
    assertThat(Records.of(cluster, job, "step").get(0).get("left_bytes").getAsLong())
        .isEqualTo(200 << 20);

    // The sweep that takes bob's segment has passed over alice, who is still logged in.
    cluster.start("bob", "srun --mem 100 segment 30").finish().succeeds();
    awaitRemoval("uid 1501 .* removed 30 MiB");
    cluster.root("test -e /dev/shm/left.d/data && touch logout").succeeds();
    login.finish();
    cluster.start("bob", "srun --mem 100 segment 1").finish().succeeds();
    awaitRemoval("uid 1500 .* removed 200 MiB");

    assertThat(cluster.slurmdLog())
        .contains("job " + job + " of uid 1500 left 200 MiB", "uid 1501 left 30 MiB");
    assertThat(cluster.root("cd /dev/shm; find left.* ! -type d").lines())
        .containsExactlyInAnyOrder(
            "left.root",
            "left.d/other",
            "left.d/mount/data",
            "left.d/bindmount/data",
            "left.kept/data",
            "left.kept/bound/data");
    cluster.root("ipcs -m").prints("root");
    cluster.start("bob", "srun --mem 300 hog 150").finish().succeeds();
  }

  private void awaitRemoval(String line) {
    cluster.await(
        "journalctl -t stepfence --since @$(stat -c %Y /dev/shm/left.root) | grep '" + line + "'");
  }
}
