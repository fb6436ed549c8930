package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Result;

/** What an admin can learn of two nodes from a machine without records and without the service. */
@Tag("slow")
@Tag("accounting")
class LoginNodeIT extends GuestCase {
  private Result helpdesk(String command) {
    return cluster.start("bob", "stepfence " + command).finish().succeeds();
  }

  @Test
  void anOperatorLearnsWhyJobsDiedAndWhatToChange() {
    assumeService();
    cluster.assumeAccounting();
    cluster.setup("nodes=2", "accounting=yes", "slurm=AuthInfo=cred_expire=10");
    cluster.config("AdminComment=yes Operators=bob", "Partition=grid JobMemoryCapPerNode=80M");
    // The database may have earlier tests' jobs.
    String start = cluster.root("sleep 1; date +%FT%T").succeeds().output();
    String capped =
        submit(
            "-J capped -N2 -p grid --mem=300 --fence-oom=job",
            "srun sh -c 'exec hog $((20 + 100 * SLURM_NODEID)) 1'; sleep 100");
    String retried = submit("-J retried -w node1 --mem=50 --fence-retry-mem=80,200", "hog 120 1");
    String varied =
        submit(
            "-J =varied -a 1-3 -w node1 --mem=400",
            "hog $((SLURM_ARRAY_TASK_ID == 2 ? 150 : 30)) 1");
    cluster.await(
        "[ $(sacct -aDnXP -S " + start + " -o AdminComment | grep -c '^stepfence v1 need') = 7 ]");
    cluster.awaitEmptyQueue();

    Hogs running = hog("alice", "running", "-w node1 --mem 100", 20);
    helpdesk("status").prints("alice");
    helpdesk("report " + retried).prints("node1: job " + retried + " step batch: out of memory");
    running.survive();
    cluster.awaitEmptyQueue();
    cluster.root("systemctl stop stepfence; rm " + Records.FILE + "*").succeeds();
    cluster.restartSlurmInNextSetup();

    List<String> answer = helpdesk("report " + capped).lines();
    assertThat(answer.get(0)).isEqualTo("job " + capped + ": OUT_OF_MEMORY");
    assertThat(answer.get(1))
        .matches(
            "first kill: [-0-9]{10}T[:0-9]{8} on node2, step 0: 'hog' at the site's cap of 80 MiB");
    helpdesk("report " + retried).prints("COMPLETED, after 2 earlier runs", "limit of 50 MiB");
    assertThat(
            helpdesk("report --since " + start + " -u alice --csv")
                .find("^alice(?:,[^,]*){6},(\\d+),"))
        .as("her kills")
        .isEqualTo("3");
    assertThat(Integer.parseInt(helpdesk("advise -q " + varied).find("^--mem=(\\d+)M")))
        .isBetween(160, 250);
    helpdesk("replay --since " + start).prints("a user's sum on a node");
    helpdesk("report --since " + start + " -p grid --by node --kills")
        .prints("node2")
        .neverPrints("node1");
    helpdesk("report --since " + start + " --by name --csv").prints("'=varied,3,");
    helpdesk("report --since " + start + " --html /dev/stdout | cat").prints("<polyline", "varied");
    cluster.start("bob", "stepfence sweep").finish().fails().prints("only root may");
  }
}
