package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;

/** A real workflow tool on a cluster where only stepfence limits memory. */
@Tag("slow")
@Tag("accounting")
class WorkflowIT extends GuestCase {
  @Test
  void snakemakeSeesTheKillAndFinishesByItsOwnRetryWithMoreMemory() {
    cluster.assumeAccounting();
    cluster.assumePackages("snakemake");
    cluster.setup("accounting=yes", "tree=own");
    cluster.root("sacctmgr -i add account lab; sacctmgr -i add user alice account=lab").succeeds();
    cluster.write(
        "Snakefile",
        """
        rule assemble:
            output: "assembled"
            resources: mem_mb=lambda wildcards, attempt: 350 * attempt
            shell: "hog 400 && echo $STEPFENCE_JOB_MEM >{output}"
        """);

    cluster
        .start(
            "alice",
            "snakemake --slurm --jobs 1 --retries 1 --default-resources slurm_account=lab slurm_partition=batch runtime=20")
        .finish(Duration.ofMinutes(20))
        .succeeds()
        .prints("Trying to restart job");

    assertThat(cluster.root("cat assembled").output()).isEqualTo("700");
    cluster.root("cat .snakemake/slurm_logs/*/*.log").prints("It hit the job's limit of 350 MiB");
  }
}
