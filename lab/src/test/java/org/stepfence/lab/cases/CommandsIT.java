package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** The admin's commands, on a node with real jobs. */
@Tag("commands")
class CommandsIT extends GuestCase {
  // A guest's disk is made from a chroot, as a node's image is, and lists files in another order.
  @Test
  void theServiceUsesTheClassArchiveThatWasMadeInTheNodesImage() {
    assumeTrue(Lab.service(), "the service is stopped");

    cluster
        .root("grep -o 'jsa.command' /proc/$(systemctl show -p MainPID --value stepfence)/maps")
        .succeeds();
  }

  @Test
  void statusAndExplainShowWhatTheKernelHas() {
    cluster.config("# the site's rules", "User=alice JobMemoryCapPerNode=300");
    Hogs other = hog("bob", "other", "", 1);
    Job job = salloc("-n2 --mem 800");
    Hogs step = job.hogs("step", 2, "--mem 200 --fence-task-mem=60", 30).holding();

    JsonObject status = json("stepfence status --json --user alice");
    JsonObject shownJob = only(only(only(status, "nodes"), "users"), "jobs");
    JsonObject shownStep = only(shownJob, "steps").getAsJsonObject("fence");

    Fence kernel = step.fence();
    assertThat(shownJob.get("id").getAsString()).isEqualTo(job.id());
    assertThat(mebibytes(shownJob.getAsJsonObject("fence"), "limit_bytes")).isEqualTo(300);
    assertThat(mebibytes(shownStep, "limit_bytes")).isEqualTo(kernel.stepMemory()).isEqualTo(200);
    assertThat(mebibytes(shownStep, "unreclaimable_bytes")).isBetween(60L, 70L);
    assertThat(Fence.cpus(shownStep.get("cpuset").getAsString())).isEqualTo(kernel.stepCpus());
    assertThat(shownStep.get("processes").getAsInt()).isEqualTo(2);
    cluster
        .root("stepfence status --job " + job.id())
        .succeeds()
        .prints("user alice", "step 0", "task 1", "60 MiB", "[#####.....]")
        .neverPrints("bob");
    for (String which : List.of(job.id(), "--user alice --mem 800")) {
      cluster.root("stepfence explain " + which).succeeds().prints("300 MiB", "plugin.conf:2");
    }
    other.survive();
  }

  @Test
  void signalFreezesThawsAndSignalsOneStep() {
    assumeTrue(Lab.ownTree(), "in Slurm's tree, Slurm tracks processes");
    Job job = salloc("-n1");
    Hogs first = job.hogs("first", 1, "--overlap", 1).holding();
    Hogs second = job.hogs("second", 1, "--overlap", 1).holding();

    cluster.root("stepfence signal " + job.id() + ".0 STOP").succeeds();
    cluster.root(first.stopped() + " && ! " + second.stopped()).succeeds();
    cluster.root("stepfence signal " + job.id() + " CONT && ! " + first.stopped()).succeeds();
    cluster.root("stepfence signal " + job.id() + ".1 USR2").succeeds();

    second.srun().finish().fails().prints("User defined signal 2");
    first.survive();
  }

  @Test
  void checkPassesAHealthyNodeAndNamesABrokenLine() {
    cluster.setup("swap=64");
    Hogs busy = hog("alice", "busy", "", 1);

    Result healthy = cluster.root("stepfence check").succeeds().prints("0 errors");
    cluster.config("Tree=auto", "SwapCapp=1G");
    Result broken = cluster.root("stepfence check").fails();

    assertThat(healthy.output()).containsPattern("ok +swap .*accounted");
    broken.prints("plugin.conf:2", "SwapCapp");
    cluster.config("");
    busy.survive();
  }

  @Test
  @Tag("no-service")
  void checkSaysWhenOnlyTheQuotasCapPerJobHolds() {
    assumeFalse(Lab.quotaHoldsTheSum(), "here the whole quota holds");
    cluster.config("UserMemoryQuota=400");

    cluster.root("stepfence check").prints("only the cap per job holds");
    cluster.alice("srun true").succeeds();

    assertThat(cluster.slurmdLog()).contains("only the cap per job holds");
  }

  @Test
  void reportAndMetricsTellOfAKillAfterwards() throws IOException {
    Job job = salloc("--mem 100");
    job.run("srun sh -c 'hog 20 2; exec hog 200'").fails();
    job.hogs("live", 1, "", 10).holding();

    cluster
        .root("stepfence report " + job.id())
        .succeeds()
        .prints("was killed", Blamed.JOB.words, "memory report", "timeline");
    cluster.root("stepfence report --json " + job.id()).succeeds().prints("\"type\":\"kill\"");
    String metrics =
        cluster.root("stepfence metrics -o fence.prom && cat fence.prom").succeeds().output();

    assertThat(metrics)
        .containsPattern("stepfence_job_memory_limit_bytes\\{.*\"" + job.id() + "\".*} 104857600")
        .contains("stepfence_hook_duration_seconds_count{hook=\"exit\"}")
        .containsPattern("stepfence_kills_total\\{.*\"job\".*} [1-9]");
    Process promtool =
        new ProcessBuilder(Lab.CHECKOUT.resolve("lab/promtool").toString(), "check", "metrics")
            .redirectErrorStream(true)
            .start();
    try (var input = promtool.outputWriter()) {
      input.write(metrics + "\n");
    }
    assertThat(promtool.inputReader().lines()).isEmpty();
    assertThat(promtool.onExit().join().exitValue()).isZero();
  }

  private JsonObject json(String command) {
    return JsonParser.parseString(cluster.root(command).succeeds().output()).getAsJsonObject();
  }

  private static JsonObject only(JsonObject parent, String list) {
    assertThat(parent.getAsJsonArray(list)).hasSize(1);
    return parent.getAsJsonArray(list).get(0).getAsJsonObject();
  }

  private static long mebibytes(JsonObject fence, String key) {
    return fence.get(key).getAsLong() >> 20;
  }
}
