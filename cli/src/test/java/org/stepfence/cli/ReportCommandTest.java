package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.KillRecord;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.RecordJson;
import org.stepfence.proctrack.kernel.FakeKernel;

class ReportCommandTest {
  private Fixture machine;

  private static KillRecord kill(long job, String step) {
    return new KillRecord(
        "2026-01-02T03:04:05Z",
        "node1",
        job,
        null,
        step,
        Fixture.ALICE,
        1,
        99L,
        "hög\033[2J",
        new LimitRecord("step", 200 * Fixture.MIB, "allocated by Slurm"),
        null,
        null,
        Map.of(),
        null,
        "process",
        null,
        null,
        null,
        null);
  }

  @BeforeEach
  void record(@TempDir Path folder) {
    machine = new Fixture(FakeKernel.Version.V2, folder);
    machine.store.append(List.of(kill(7, "0"), kill(7, "batch"), kill(70, "0")));
  }

  @Test
  void printsAJobsOrAStepsEntries() {
    assertThat(machine.run("report", "7").out())
        .startsWith(
            "first kill: "
                + Entry.local("2026-01-02T03:04:05Z")
                + " on node1, step 0: 'hög\\x1b[2J'")
        .contains(
            "node1: job 7 step 0: out of memory: process 99 'hög\\x1b[2J'", "job 7 step batch")
        .doesNotContain("job 70");
    assertThat(machine.run("report", "7.batch", "--json").out())
        .isEqualTo(RecordJson.encode(kill(7, "batch")) + "\n");
    assertThat(machine.run("report", "7.1").exit()).isEqualTo(3);
  }

  @Test
  void aDamagedLineIsCountedAndCostsOnlyItself() {
    machine.write("log/records.jsonl.1", "{\"version\":1,\"job\":7,\"ste");
    Fixture.Result result = machine.run("report", "7", "--json");
    assertThat(result.out()).hasLineCount(2);
    assertThat(result.err()).contains("damaged or of a later version: 1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"7", "7.0", "7 --json", "--since 2026-01-01", "--since 2026-01-01 --kills"})
  void aLineThatIsTooLongForARecordIsSkippedWithAWarning(String form) throws IOException {
    String[] command = ("report " + form).split(" ", -1);
    String without = machine.run(command).out();
    Path file = machine.store.recordsFile();
    Files.writeString(file, "x".repeat(3 << 20) + "\n" + Files.readString(file));
    try (OutputStream rotated =
        new GZIPOutputStream(Files.newOutputStream(Path.of(file + ".1.gz")))) {
      rotated.write(new byte[3 << 20]);
    }

    for (long uid : List.of(0L, Fixture.ALICE)) {
      machine.uid = uid;
      Fixture.Result result = machine.run(command);
      assertThat(result.exit()).isZero();
      assertThat(result.out().lines()).hasSameSizeAs(without.lines().toList());
      assertThat(result.err()).contains("warning: skipped 2 lines of more than 1 MiB");
    }
  }
}
