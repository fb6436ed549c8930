package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** A job's one report, and its advice put to the test. */
@Tag("advice")
class AdviceIT extends TwoNodeCase {
  /**
   * A kind of job.
   *
   * @param memory the option that the advice replaces
   * @param steadyMib what a steady job needs for each unit of that option; 0 for others
   */
  private record Workload(String name, String shape, String memory, int steadyMib, String script) {}

  private static final String READ = "truncate -s %dM $$; dd if=$$ of=/dev/null bs=1M status=none";

  private static final List<Workload> WORKLOADS =
      List.of(
          new Workload("steady", "", "--mem=400", 100, "hog 100 2"),
          new Workload("spike", "", "--mem=400", 0, "sleep 2; hog 120; sleep 1"),
          new Workload(
              "cache",
              "",
              "--mem=160",
              // On v1 the neighbours' huge pages widen its bound.
              Lab.v1() ? 0 : 60,
              "hog -r held.$$ 60 read.$$ & await held.$$; sleep 2; "
                  + READ.formatted(300)
                  + "; sleep 1; touch read.$$; wait $!"),
          new Workload(
              "cacheThenSpike", "", "--mem=256", 0, READ.formatted(220) + "; sleep 2; hog 100"),
          new Workload(
              "tmpfs",
              "",
              "--mem=400",
              100,
              "head -c 60M /dev/zero >/dev/shm/$$ && hog 40 2 && rm /dev/shm/$$"),
          new Workload("forking", "", "--mem=400", 80, "hog -c 4 80 2"),
          new Workload(
              "unevenNodes",
              "-N2",
              "--mem=400",
              150,
              "srun sh -c 'exec hog $((40 + 110 * SLURM_NODEID)) 2'"),
          new Workload(
              "mpirun",
              "-N2 -n2",
              "--mem=400",
              0,
              "mpirun --bind-to none sh -c 'exec hog $((20 + 100 * OMPI_COMM_WORLD_RANK)) 1'"),
          // Each step waits for the other, so they must still fit side by side.
          new Workload(
              "parallelSteps",
              "-N1 -n4",
              "--mem=800",
              0,
              "srun -n1 --exact --mem=150 hog -r a.$$ 100 b.$$ & srun -n1 --exact --mem=150 sh -c \"await a.$$; exec hog -r b.$$ 70 1\" && wait $!"),
          new Workload("stepAsksForAll", "", "--mem=300", 0, "srun --mem=300 hog 30"),
          new Workload("perCpu", "-N1 -n2", "--mem-per-cpu=300", 70, "srun hog 70 2"),
          new Workload(
              "perCpuOneBigStep", "-N1 -n4", "--mem-per-cpu=150", 0, "srun -n1 --exact hog 120"),
          new Workload(
              "unevenShares",
              "-N1 -n2",
              "--mem=400",
              0,
              "srun --fence-task-mem=share sh -c 'exec hog $((10 + 80 * SLURM_PROCID))'"));

  private Map<String, Result> run(Map<Workload, String> options) {
    StringBuilder submit = new StringBuilder("set -e\n");
    // An emulated guest cannot start a dozen JVMs at once within the deadline.
    String inTurn = Lab.service() ? "" : "--dependency=singleton";
    options.forEach(
        (job, memory) ->
            submit.append(
                "sbatch -Q --fence-report %s -o %s.out %s %s --wrap %s\n"
                    .formatted(
                        inTurn,
                        job.name(),
                        job.shape(),
                        memory,
                        Cluster.quote("{ " + job.script() + "; } && echo finished"))));
    cluster.alice(submit.toString()).succeeds();
    Map<String, Result> outputs = new HashMap<>();
    for (Workload job : options.keySet()) {
      cluster.await("grep -q 'next time' " + job.name() + ".out");
      outputs.put(job.name(), cluster.root("cat %1$s.out; rm %1$s.out".formatted(job.name())));
    }
    cluster.awaitEmptyQueue();
    return outputs;
  }

  @Test
  void everyKindOfJobStartsAndLivesWhenItIsRunAgainAsAdvised() {
    Map<Workload, String> asked = new LinkedHashMap<>();
    WORKLOADS.forEach(job -> asked.put(job, job.memory()));
    Map<String, Result> first = run(asked);

    Map<Workload, String> advised = new LinkedHashMap<>();
    for (Workload job : WORKLOADS) {
      Result output = first.get(job.name()).prints("finished");
      assertThat(output.told())
          .as(job.name())
          .containsOnlyOnce("memory report")
          .doesNotContain("thrashing");
      assertThat(output.told().lines()).hasSizeLessThan(20);
      String option = job.memory().substring(0, job.memory().indexOf('=') + 1);
      int mib = Integer.parseInt(output.find("next time ask for " + option + "(\\d+)M"));
      if (job.steadyMib() > 0) {
        assertThat(mib)
            .as(job.name())
            .isBetween(
                job.steadyMib(), (int) Math.max(1.35 * job.steadyMib(), job.steadyMib() + 32));
      }
      advised.put(job, option + mib + "M");
    }
    first.get("unevenNodes").prints("on 2 nodes", "node2     needed about 1");
    first.get("parallelSteps").prints("step 0", "step 1", "of its --mem=150M");

    run(advised)
        .values()
        .forEach(output -> output.prints("finished").neverPrints("killed", "error"));
  }

  @Test
  void aJobThatKeepsReadingItsFilesAgainIsToldToAskForMoreAndOnePassIsNot() {
    cluster.alice("truncate -s 200M mapped once").succeeds();
    String job = submit("--mem=96 --fence-report -o once.out", "reread once 0");
    // Until it has read back four times its limit, however slow the guest is.
    String rereads =
        """
        pages() { sed -n 's/^workingset_refault_file //p' /proc/vmstat; }
        enough=$(($(pages) + 4 * 96 * 256))
        reread mapped 12
        while [ $(pages) -lt $enough ]; do reread mapped 6; done
        """;
    Result thrashed = sbatch("--mem=96 --fence-report", rereads).prints("thrashing");
    outputOf(job);
    assertThat(
            Integer.parseInt(
                cluster
                    .root("cat once.out")
                    .neverPrints("thrashing")
                    .find("ask for --mem=(\\d+)M")))
        .isLessThanOrEqualTo(96);

    String more = thrashed.find("ask for (--mem=192M)");
    cluster.alice("truncate -s 150M fits").succeeds();

    Result again =
        sbatch(more + " --fence-report", "reread fits 0; reread fits 2")
            .prints("reread ok")
            .neverPrints("thrashing");
    assertThat(Integer.parseInt(again.find("ask for --mem=(\\d+)M"))).isGreaterThan(150);
  }

  @Test
  void aFileThatIsMappedOnlyBetweenTwoSamplesCounts() {
    cluster.alice("truncate -s 150M brief && cat brief >/dev/null").succeeds();
    for (String run : List.of("reread brief 0", "srun sh -c 'sleep 1; reread brief 0'")) {
      Result job = sbatch("--mem=400 --fence-report", "sleep 1; " + run).prints("reread ok");
      assertThat(Integer.parseInt(job.find("ask for --mem=(\\d+)M"))).as(run).isBetween(160, 220);
    }
  }

  @Test
  void tooManyBusyProcessesAreCounted() {
    // They must compete for half of the step, and an emulated JVM takes seconds to start and end.
    String spin =
        "for i in 1 2 3 4 5 6 7 8; do timeout %d sh -c 'while :; do :; done' & done; wait"
            .formatted(Lab.service() ? 8 : 40);
    Result job = sbatch("-c2 --fence-report", spin);
    assertThat(Integer.parseInt(job.find("about (\\d+) competed for 2 CPUs"))).isBetween(7, 9);
  }

  @Test
  void aJobThatDiedGetsNoFigureFromAnyStepAndSeesNoPathOfTheConfig() {
    cluster.config("Partition=grid JobMemoryCapPerNode=80M");
    String job =
        submit(
            "--mem=150 --fence-report",
            "hog -r held 30 done & await held; hog 200; touch done; wait");
    String told =
        outputOf(job)
            .prints("Ask for more than 150M with --mem")
            .neverPrints("ask for --mem=")
            .told();
    assertThat(told)
        .containsPattern(
            "largest processes here: 'hog' \\(\\d+\\) 1\\d\\d MiB, 'hog' \\(\\d+\\) 3\\d MiB");
    Result report = reportOn(job).succeeds().neverPrints("ask for --mem=");
    assertThat(report.find("next time (.*)")).contains("Ask for more than 150M");

    Result capped = cluster.alice("srun -p grid --mem=300 --fence-report hog 200").fails();
    capped.prints("JobMemoryCapPerNode=80M").neverPrints("plugin.conf", "ask for --mem");
    assertThat(capped.find("next time (.*)")).contains("will not help");
  }

  @Test
  void anSrunsReportGoesByItsFullestNodeAndANodeThatIsSilentIsNamed() {
    // An emulated JVM can take longer to send its figures than the first node waits for them.
    String secondEndsFirst =
        Lab.service()
            ? ""
            : "if [ $SLURM_NODEID = 1 ]; then echo $PPID >pid; mv pid $SLURM_JOB_ID; else"
                + " await $SLURM_JOB_ID; tail --pid=$(cat $SLURM_JOB_ID) -f /dev/null; fi; ";
    String uneven =
        "srun --fence-report sh -c '" + secondEndsFirst + "exec hog $((10 + 70 * SLURM_NODEID))'";
    for (String job :
        List.of(
            "salloc -Q -N2 --mem=300 " + uneven, uneven.replace("srun", "srun -N2 --mem=300"))) {
      Result step = cluster.alice(job).succeeds();
      assertThat(step.told()).containsOnlyOnce("memory report");
      assertThat(Integer.parseInt(step.find("ask for --mem=(\\d+)M on this srun")))
          .isBetween(90, 115);
    }

    sbatch("-N2 --mem=100 --fence-report", "srun -N1 -n1 -w node2 hog -r held 5 never & await held")
        .prints("node2 did not answer", "no figure is safe")
        .neverPrints("ask for");
  }
}
