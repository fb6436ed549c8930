package org.stepfence.proctrack.supervise;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.accounting.KillRecord.ProcessRecord;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.kernel.FakeKernel;

class OomLogTest {
  private static final String KILL =
      "oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=task_0,mems_allowed=0,oom_memcg=/j,task_memcg=/j/t,task=";

  private final OomLog reports = new OomLog(new FakeKernel(FakeKernel.Version.V2));

  @Test
  void aProcessCannotForgeItsCgroupByItsName() {
    reports.accept("6,1,2,-;" + KILL + ",task_memcg=/x\\x1b,pid=42,uid=1500\n");
    assertThat(reports.claim(victim -> true))
        .containsExactly(
            new OomReport(
                Optional.of("/j"),
                "/j/t",
                ",task_memcg=/x\u001b",
                42,
                Optional.empty(),
                Optional.empty(),
                List.of()));
    assertThat(reports.claim(victim -> true)).isEmpty();
  }

  @Test
  void whatUserSpaceWroteToTheLogIsIgnored() {
    reports.accept("14,1,2,-;" + KILL + "hog,pid=42,uid=1500\n");
    assertThat(reports.claim(victim -> true)).isEmpty();
  }

  @Test
  void statisticsMayComeALineARecordAndNamesInUtf8() {
    for (String line :
        List.of(
            "Memory cgroup stats for /j:",
            "total_cache 3145728",
            "total_rss 1048576",
            "total_shmem 2097152",
            KILL + "h\\xc3\\xb6g,pid=42,uid=1500")) {
      reports.accept("6,1,2,-;" + line + "\n SUBSYSTEM=x\n");
    }
    OomReport report = reports.claim(victim -> true).get(0);
    assertThat(report.process()).isEqualTo("hög");
    assertThat(report.use()).contains(new MemoryUse(1 << 20, 2 << 20, 0, 0, 0, 0, 0, 0, 1 << 20));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "total_vm rss pgtables_bytes swapents | 9 512 8 0",
        "total_vm rss rss_anon rss_file rss_shmem pgtables_bytes swapents | 9 512 500 12 0 8 0"
      })
  void theKernelsListOfProcessesIsReadByItsOwnColumns(String columns, String figures) {
    reports.accept("6,1,2,-;[  pid  ]   uid  tgid " + columns + " oom_score_adj name\n");
    reports.accept("6,1,2,-;[     42]  1500    42 " + figures + "  0 7 b\\x1b\n");
    reports.accept("6,1,2,-;[drm] something else\n");
    reports.accept("6,1,2,-;" + KILL + "hog,pid=42,uid=1500\n");
    assertThat(reports.claim(victim -> true).get(0).processes())
        .containsExactly(
            new OomReport.Row(1500, new ProcessRecord(42, "7 b\u001b", (2 << 20) + 8)));
  }

  @ParameterizedTest
  @CsvSource({"888832, false", "41283584, true"})
  void statisticsThatTheKernelsOwnListContradictsAreLeftOut(long anon, boolean kept) {
    for (String line :
        List.of(
            "Memory cgroup stats for /j:",
            "anon " + anon,
            "[  pid  ]   uid  tgid total_vm rss rss_anon rss_file oom_score_adj name",
            "[   7559]  1500  7559    15620 10008    9835      173             0 hog",
            KILL + "hog,pid=7559,uid=1500")) {
      reports.accept("6,1,2,-;" + line + "\n");
    }
    assertThat(reports.claim(victim -> true).get(0).use().isPresent()).isEqualTo(kept);
  }
}
