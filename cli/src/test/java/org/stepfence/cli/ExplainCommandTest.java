package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.proctrack.kernel.FakeKernel;

class ExplainCommandTest {
  private Fixture machine;
  private Path config;

  @BeforeEach
  void configure(@TempDir Path folder) {
    machine = new Fixture(FakeKernel.Version.V2, folder);
    config =
        machine.configure(
            "PartitionName=batch Default=YES;PartitionName=grid",
            """
            AllJobsMemoryCap=50%
            Group=physics UserMemoryQuota=2G
            Partition=grid JobMemoryCapPerCPU=200M
            Account=big JobMemoryCapTotal=600M
            User=carol Node=node[1-2] Enforce=no
            Plugin=/no/such.jar
            """);
  }

  private Fixture.Result explain(String options) {
    return machine.run(("explain " + options).split(" ", -1));
  }

  @Test
  void namesTheLineBehindEachLimit() {
    machine.uid = Fixture.ALICE;
    String cap = "400 MiB the site's cap: JobMemoryCapPerCPU=200M at " + config + ":3";
    assertThat(explain("-p grid --mem 1G --cpus 2 -n 4 --fence-task-mem 50,900,50").rows())
        .containsSubsequence(
            "A job of alice (1500) on node1:",
            "node 4096 MiB the node's cap: AllJobsMemoryCap=50% at " + config + ":1",
            "user 2048 MiB the user's quota: UserMemoryQuota=2G at " + config + ":2",
            "job " + cap,
            "step " + cap,
            "tasks 0,2-3 50 MiB the task's limit: --fence-task-mem",
            "task 1 " + cap,
            "JobMemoryCapPerCPU=200M " + config + ":3",
            "Note: without --account, no line that selects by Account matches.");
  }

  @Test
  void whereSlurmSchedulesNoMemoryARequestCountsOnlyThroughTheFactor() {
    config =
        machine.configure(
            "SelectTypeParameters=CR_Core",
            "Partition=grid RequestedMemoryFactor=1.5 JobMemoryCapPerNode=400");
    assertThat(explain("-p grid --mem-per-cpu 50 -n 2").rows())
        .contains(
            "job 150 MiB the job's limit: 100 MiB requested, times RequestedMemoryFactor=1.5 at "
                + config
                + ":1");
    assertThat(explain("-p grid --mem 500").out()).contains("this job asked for 500 MiB");
    assertThat(explain("-p batch --mem 100").out())
        .doesNotContain("100 MiB")
        .contains("no limit without RequestedMemoryFactor");

    machine.configure("SelectTypeParameters=CR_Core_Memory", "RequestedMemoryFactor=1.5");
    assertThat(explain("--mem 100").out())
        .containsPattern("job +100 MiB")
        .contains("has no effect");
  }

  @Test
  void aStepNeverChangesItsJobsSize() {
    Fixture.Result result = explain("--mem-per-cpu 600 -n 2 --step-mem 200 --json");
    assertThat(result.at("jobs/0/levels/2/limit/bytes").getAsLong()).isEqualTo(1200 * Fixture.MIB);
    assertThat(result.at("jobs/0/levels/3/limit/bytes").getAsLong()).isEqualTo(200 * Fixture.MIB);
  }

  @Test
  void oneNodeMayHoldAllOfATotalCapAndABrokenPromiseIsShown() {
    assertThat(explain("-A BIG --cpus 2 --total-cpus 4 --fence-min-task-mem 700").out())
        .containsPattern("job +600 MiB")
        .contains("this node's part is 300 MiB")
        .containsPattern("Refused: .*700 MiB.*leaves 600 MiB");
  }

  @Test
  void aUserWithNoAccountHereMatchesByName() {
    assertThat(explain("-u carol -g 77").out())
        .contains("Enforce=no", "UserMemoryQuota=2G", "no such user");
    assertThat(explain("-u carol --node node3").out())
        .doesNotContain("Enforce=no", "UserMemoryQuota");
  }

  @Test
  void plugstacksRulesApplyAfterTheFiles() {
    machine.write(
        "etc/slurm/plugstack.conf",
        "optional spank_stepfence.so config="
            + config
            + " host=auto Report=yes ; AllJobsMemoryCap=1G");
    assertThat(explain("--mem 2G").rows()).contains("AllJobsMemoryCap=1G plugstack.conf: rule 2");
  }

  @Test
  void aBrokenConfigGivesEveryMistake() {
    machine.write("plugin.conf", "JobMemoryCapPerNod=1G\nSwapCap=lots");
    Fixture.Result result = explain("--mem 1G");
    assertThat(result.exit()).isEqualTo(1);
    assertThat(result.err())
        .hasLineCount(2)
        .contains(config + ":1", "JobMemoryCapPerNode?", config + ":2");
  }

  @Test
  void aLiveJobKeepsTheRulesThatItStartedWith() {
    Steps steps = new Steps(machine);
    steps.config = "JobMemoryCapPerNode=400M\nDefaultTaskMemory=50,900";
    steps.start(Fixture.ALICE, 7, "batch", 1200);
    steps.start(Fixture.ALICE, 7, "0", 200);

    assertThat(explain("7").out())
        .containsPattern("job +400 MiB +the site's cap: JobMemoryCapPerNode=400M")
        .containsPattern("step batch +400 MiB")
        .containsPattern(
            "step 0 +200 MiB.*\n +task 0 +50 MiB.*DefaultTaskMemory.*\n +task 1 +200 MiB")
        .doesNotContain("AllJobsMemoryCap");
    assertThat(explain("7.0").out()).doesNotContain("batch");
    assertThat(explain("7.1").exit()).isEqualTo(3);
  }
}
