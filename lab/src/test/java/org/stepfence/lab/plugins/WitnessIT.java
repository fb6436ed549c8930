package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Running;

@Tag("plugins")
class WitnessIT extends GuestCase {
  @Test
  void aPluginSeesTheEffectiveLimitsAndHearsOfAKill(@TempDir Path work) throws IOException {
    cluster.config("JobMemoryCapPerNode=300", new Workshop(cluster, work).install("Witness"));

    cluster
        .alice("srun --mem=500 --fence-task-mem=40 hog 80")
        .fails()
        .prints(
            "witness: job 300 MiB, step 300 MiB, task 40 MiB, placed true",
            "witness: 1 killed in rank 0 at the TASK limit of 40 MiB");
  }

  @Test
  void aPluginHearsOfAWarningAStallAndEachJobsSummary(@TempDir Path work) throws IOException {
    cluster.setup("nodes=2", "slurm=PrologFlags=Contain");
    cluster.config("WarnAt=50%", new Workshop(cluster, work).install("Witness"));
    cluster.alice("truncate -s 120M mapped").succeeds();
    Running stalled = cluster.start("alice", "srun --mem=48 reread mapped 300");

    Running warned = cluster.start("alice", "srun --mem=100 hog 70 go");
    warned.awaitOutput("witness: warned at the JOB limit of 100 MiB");
    cluster.root("touch go").succeeds();
    warned.finish().succeeds();
    cluster.alice("sbatch -W -N2 --mem=200 --wrap='srun -N1 -w node2 hog 300'").fails();
    cluster.alice("salloc --mem=300 srun hog 20").succeeds();
    stalled.awaitOutput("witness: stalled at 48 MiB");
    cluster.alice("scancel -u alice").succeeds();
    cluster.awaitEmptyQueue();

    assertThat(cluster.root("cat summary.*").lines())
        .hasSize(4)
        .anyMatch(line -> line.matches("0: 1 nodes, 0 kills, needed 7. MiB of 100 MiB, next .*"))
        .anyMatch(line -> line.matches("batch: 2 nodes, 1 kills, needed .* of 200 MiB, next -"))
        .anyMatch(line -> line.matches("extern: 1 nodes, 0 kills, needed 2. MiB of 300 MiB.*"));
  }
}
