package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Lab;

/**
 * A process in an uninterruptible wait outlives its step, but neither drains the node nor leaks.
 */
@Tag("faults")
@Tag("slow")
class UnkillableIT extends GuestCase {
  @Test
  void itsCgroupStaysUntilASweepCanRemoveIt(@TempDir Path folder) throws IOException {
    assumeTrue(Lab.ownTree(), "in its own tree Slurm waits for the process, and drains the node");
    mountFileSystem(cluster, folder);
    cluster.write(
        "task",
        """
        setsid -f sh -c 'ln -s /proc/$$ stuck; echo >frozen/file' </dev/null >/dev/null 2>&1
        await stuck; until grep -q percpu stuck/wchan; do sleep 0.2; done
        """);

    try {
      cluster.root("fsfreeze --freeze frozen").succeeds();
      cluster.alice("srun sh task").succeeds();

      cluster.assertIdle();
      assertThat(fenceIn(cluster.root("lab-cgroups stuck")).jobMemory()).isEqualTo(400);
      assertThat(cluster.slurmdLog()).contains("will not die");
    } finally {
      cluster.root("fsfreeze --unfreeze frozen; umount --lazy frozen").succeeds();
    }

    cluster.root("stepfence sweep").succeeds();
    assertNothingLeft();
  }

  /** Mounts one that can be frozen on {@code /lab/frozen}. */
  static void mountFileSystem(Cluster cluster, Path scratch) throws IOException {
    Path image = scratch.resolve("image");
    new ProcessBuilder("mke2fs", "-q", "-t", "ext4", image.toString(), "1M")
        .start()
        .onExit()
        .join();
    cluster.copy(image, "/lab/image");
    cluster
        .root("modprobe loop && mkdir frozen && mount -o loop image frozen && chmod 777 frozen")
        .succeeds();
  }
}
