package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Result;

/** Early warnings, the report at a step's end, and its record. */
@Tag("reports")
class ReportsIT extends GuestCase {
  @Test
  void afterASpikeTheReportHasTheKernelsPeakAndSaysThatTheNeedIsUnknown() {
    Result step =
        cluster.alice("srun --mem 200 --fence-report sh -c 'hog 10 2; exec hog 400'").fails();

    assertThat(Integer.parseInt(step.find("peak +(\\d+).* MiB by the kernel"))).isBetween(190, 200);
    step.prints("the real need is higher than the peak and unknown").neverPrints("ask for --mem=");
  }

  @Test
  void fileCacheKillsNothingWarnsOfNothingAndIsLeftOutOfTheAdvice() {
    cluster.config("WarnAt=80%");
    cluster.write(
        "task",
        """
        hog -r held 100 read & await held
        truncate -s 1G big; dd if=big of=/dev/null bs=256k status=none
        sleep 2; touch read; wait
        """);

    Result step = cluster.alice("srun --mem 256 --fence-report sh task").succeeds();

    step.prints("hog 100 ok").neverPrints("killed", "warning");
    assertThat(Integer.parseInt(step.find("about (\\d+).* MiB without file cache")))
        .isBetween(100, 115);
    assertThat(Integer.parseInt(step.find("up to (\\d+).* MiB, sampled"))).isGreaterThan(100);
    // That need, a tenth more, and all of it below the warning's 80%.
    assertThat(Integer.parseInt(step.find("ask for --mem=(\\d+)M"))).isBetween(137, 160);
  }

  @Test
  void theWarningComesOnceWhileThereIsStillTime() {
    cluster.config("WarnAt=70%");
    Hogs step = hog("alice", "step", "--mem 200", 160);

    step.srun().awaitOutput("warning");

    assertThat(step.release().succeeds().told())
        .containsOnlyOnce("warning")
        .contains(Blamed.JOB.words + " of 200 MiB");
  }

  @Test
  void theSitesDefaultReportNamesTheHungriestRankAndAUserCanDeclineIt() {
    cluster.config("Report=yes");
    Job job = salloc("-n2 --mem 400");

    job.run("srun sh -c 'exec hog $((20 + 60 * SLURM_PROCID)) 3'")
        .succeeds()
        .prints("memory report", "hungriest rank 1", "CPU ", "timeline ");
    assertThat(job.run("srun --fence-report=no true").succeeds().told()).isEmpty();

    job.end();
    cluster.awaitEmptyQueue();
    List<JsonObject> steps = Records.of(cluster, job.id(), "step");
    assertThat(steps).extracting(step -> step.get("step").getAsString()).containsExactly("0", "1");
    assertThat(steps.get(0).get("version").getAsInt()).isEqualTo(1);
    assertThat(steps.get(0).get("peak_bytes").getAsLong() >> 20).isBetween(100L, 120L);
    assertThat(cluster.root("stat -c '%a %U' " + Records.FILE).output()).isEqualTo("600 root");
  }
}
