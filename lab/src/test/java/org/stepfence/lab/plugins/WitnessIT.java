package org.stepfence.lab.plugins;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.lab.GuestCase;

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
}
