package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** The advice knows how the job ended, and what it could not see. */
@Tag("ends")
class EndsIT extends GuestCase {
  private static int advised(Result report) {
    return Integer.parseInt(report.find("next time ask for --mem=(\\d+)M"));
  }

  private Result output(String name) {
    cluster.await("grep -q 'next time' " + name);
    return cluster.root("cat " + name);
  }

  @Test
  @Tag("measure-v1")
  void aJobThatFailsOrIsCancelledOrTimesOutGetsNoSmallerFigureAndWastesNothing() {
    String options = "--mem=250 --fence-report -J unfinished -o ";
    // A script that catches SIGTERM exits 0, as one that has completed does.
    String waits = "trap 'exit 0' TERM; touch up.$SLURM_JOB_ID; sleep 600 & wait; hog 200";
    String late = submit(options + "late -t 5", waits);
    String cancelled = submit(options + "cancelled", waits);
    String failed = submit(options + "failed", "sleep 1; cat missing && hog 200");
    submit(options + "ignored", "srun cat missing; true");
    cluster.root("await up.%s; await up.%s; scancel %2$s".formatted(late, cancelled)).succeeds();
    cluster.root("scontrol update JobId=" + late + " EndTime=now+2").succeeds();

    List.of(
            output("failed").prints("FAILED: it failed with exit code 1"),
            output("cancelled").prints("CANCELLED"),
            output("late").prints("TIMEOUT"),
            output("ignored").prints("COMPLETED; step 0 did not complete"))
        .forEach(report -> report.prints("no figure is safe").neverPrints("ask for"));
    cluster.awaitEmptyQueue();
    cluster.root("stepfence report " + failed).prints("FAILED").neverPrints("ask for");
    JsonObject group =
        JsonParser.parseString(
                cluster.root("stepfence report --since 1h --by name --json").output())
            .getAsJsonObject()
            .getAsJsonArray("groups")
            .asList()
            .stream()
            .map(one -> one.getAsJsonObject())
            .filter(one -> one.get("name").getAsString().equals("unfinished"))
            .findFirst()
            .orElseThrow();
    assertThat(group.get("jobs").getAsInt()).isGreaterThanOrEqualTo(4);
    assertThat(group.get("unused_gib_hours").getAsDouble()).isZero();
  }

  @Test
  void aJobThatSavesOnItsSignalIsAdvisedMore() {
    Result saved =
        sbatch(
            "--mem=200 --fence-report --fence-signal=B:USR1@50%",
            "trap 'kill $!; exit 0' USR1; hog 130 never & wait");
    assertThat(advised(saved.prints("it got its --fence-signal"))).isGreaterThan(200);
  }

  @Test
  void theAdviceStaysBelowTheJobsSignalAndTheSitesWarning() {
    String script = "srun --fence-signal=USR1@80% hog 100 2";
    int belowSignal = advised(sbatch("--mem=400 --fence-report", script));
    assertThat(belowSignal).isLessThan(200);
    sbatch("--mem=" + belowSignal, script).prints("hog 100 ok").neverPrints("stepfence");

    cluster.config("WarnAt=60%");
    int belowWarning = advised(sbatch("--mem=150 --fence-report", "hog 100 2").prints("warning"));
    sbatch("--mem=" + belowWarning, "hog 100 2").prints("hog 100 ok").neverPrints("stepfence");
  }

  @Test
  void aMappedFileCountsWhoeverWasChargedForIt() {
    cluster.root("head -c 150M /dev/zero >cached && sync && cat cached >/dev/null").succeeds();
    Result report = sbatch("--mem=600 --fence-report", "reread cached " + (Lab.service() ? 4 : 20));
    assertThat(advised(report.prints("the files that it maps"))).isBetween(150, 220);
  }

  @Test
  void aJobThatReadPagesBackAtItsLimitIsNeverAdvisedLess() {
    cluster.alice("truncate -s 300M large").succeeds();
    Result report = sbatch("--mem=128 --fence-report", "reread large 0; reread large 0");
    assertThat(advised(report.neverPrints("leaves room"))).isGreaterThanOrEqualTo(128);
  }

  @Test
  void aJobNearTheCapIsAdvisedTheCap() {
    cluster.config("JobMemoryCapPerNode=260M");
    Result report = sbatch("--mem=1000 --fence-report", "hog 228 2");
    assertThat(advised(report.neverPrints("will not help"))).isEqualTo(260);
  }

  @Test
  void aJobThatReachedItsLimitOnProcessesSaysSoInItsRecordItsReportAndTheMetrics() {
    cluster.config("MaxProcesses=20");
    String counter = "^stepfence_max_processes_reached_total (\\d+)";
    int before = Integer.parseInt(cluster.root("stepfence metrics").find(counter));
    String job = submit("--mem=200 --fence-report", "hog -c 40 1 1; true");
    outputOf(job).prints("it reached the site's MaxProcesses").neverPrints("ask for --mem");

    assertThat(Records.of(cluster, job, "step"))
        .anyMatch(
            step -> step.getAsJsonObject("outcome").get("reached_max_processes").getAsBoolean());
    assertThat(Integer.parseInt(cluster.root("stepfence metrics").find(counter)))
        .isEqualTo(before + 1);
  }

  @Test
  void adviceForEachCpuHoldsWhereSlurmAddsCpusToKeepWithinMaxMemPerCpu() {
    cluster.setup("slurm=MaxMemPerCPU=100;DefMemPerCPU=100");
    String option =
        sbatch("-c2 --mem-per-cpu=200 --fence-report", "hog 250 2").find("ask for (--mem\\S+M)");
    sbatch("-c2 " + option, "hog 250").prints("hog 250 ok");
  }
}
