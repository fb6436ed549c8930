package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Await;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** What a user learns of jobs through the command, its sockets and its steps. */
class PrivacyIT extends FaultCase {
  private Result bob(String command) {
    return cluster.start("bob", command).finish();
  }

  /** Its step would be refused, and so has a record even where nothing is measured. */
  private String startSecretJob() {
    // The service answers users, whichever host runs their steps.
    cluster.setup("nodes=2", "host=service");
    switchHost(Lab.HOST);
    cluster.config("UserMemoryQuota=2G");
    String job =
        cluster
            .alice(
                "sbatch --parsable -a 3 -N2 -J secret -o out --mem=123 --wrap"
                    + " 'srun --fence-min-task-mem=1G true; srun sh -c \"touch up.\\$SLURM_NODEID; await go\"'")
            .succeeds()
            .output();
    cluster.root("await up.0; await up.1").succeeds();
    return job;
  }

  @Test
  void oneUserLearnsNothingOfAnothersJobThroughAnyCommandFileOrStep() {
    String job = startSecretJob();
    for (String command :
        List.of(
            "status",
            "status --json -u alice",
            "status -j %s",
            "status --all-nodes -j %s_3",
            "explain %s_3",
            "explain --json %s",
            "report %s_3",
            "report --json %s",
            "report --since 1h --by name",
            "report --since 1h --kills --json")) {
      String line = "stepfence " + command.formatted(job);
      assertThat(cluster.alice(line).succeeds().output())
          .as(line)
          .containsAnyOf(job + "_3", "secret")
          .doesNotContain("plugin.conf", "plugstack");
      assertThat(bob(line).output().replace("job " + job + "_3:", ""))
          .as(line)
          .doesNotContain(job + "_3", "secret", "alice", "1500", "123 M");
    }
    for (String command : List.of("metrics", "sweep --dry-run", "signal " + job + " CONT")) {
      assertThat(bob("stepfence " + command).status()).as(command).isEqualTo(4);
    }
    bob("stepfence check").neverPrints("alice", "secret");

    assertThat(
            bob("find /run/stepfence* /var/log/stepfence /var/cache/stepfence -readable ! -name '*.jsa*' 2>/dev/null")
                .lines())
        .containsExactly("/run/stepfence-users.sock", "/var/cache/stepfence");
    bob("SLURM_STEPFENCE_STATUS=0 srun --jobid=" + job + " --overlap -n1 /bin/cat </dev/null")
        .fails()
        .neverPrints("status 1");
    // A step of his own job is told of that job alone, whatever it claims to be.
    String own =
        "salloc -Q -N2 sh -c 'sleep 2 | SLURM_STEPFENCE_STATUS=0 SLURM_ARRAY_JOB_ID=%s SLURM_ARRAY_TASK_ID=3 srun /bin/cat' 2>&1"
            + " | awk '$4 == \"node1\" { printf \"%%s\", $6 }' | base64 -d | gunzip";
    bob(own.formatted(job)).succeeds().prints("\"uid\":1501").neverPrints("1500", "secret");
  }

  @Test
  void aWatchFromAfarIsOneStepNeedsNoServiceAndEndsWithItsJob() {
    String job = startSecretJob();
    switchHost("embedded");
    cluster.root("mv /run/stepfence-users.sock /run/hidden.sock").succeeds();
    try {
      assertThat(cluster.alice("stepfence status").prints("--job").status()).isEqualTo(4);
      Running watch = cluster.start("alice", "stepfence status --watch=1 -j " + job + "_3");
      Await.until("three rounds", () -> watch.output().split("node node2", -1).length > 3);

      assertThat(cluster.root("squeue -h -s -o %j").output()).containsOnlyOnce("stepfence-status");
      cluster
          .root("stepfence status --all-nodes -j " + job)
          .succeeds()
          .prints("node node2", "alice");
      cluster.root("touch go").succeeds();
      watch.finish().succeeds().prints("the job has ended");
    } finally {
      cluster.root("mv /run/hidden.sock /run/stepfence-users.sock").succeeds();
    }
  }
}
