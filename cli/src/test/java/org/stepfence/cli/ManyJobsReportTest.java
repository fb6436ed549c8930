package org.stepfence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.proctrack.kernel.FakeKernel;

class ManyJobsReportTest {
  private static final Path SAMPLES = Path.of("../cgroup-proctrack/src/test/resources/formats");
  private static final String OLD = SAMPLES.resolve("records-1/records.jsonl").toString();
  private static final String NEW = SAMPLES.resolve("records-1-summary/records.jsonl").toString();

  private Fixture machine;

  @BeforeEach
  void boot(@TempDir Path folder) {
    machine = new Fixture(FakeKernel.Version.V2, folder);
  }

  private void ended(long id, String shown, long uid, long hours, String comment, String name) {
    machine.accounting.accounted.add(
        new Accounting.Accounted(
            id,
            shown,
            uid,
            "",
            "physics",
            "batch",
            3600 * hours,
            Optional.of(Instant.now()),
            comment,
            name,
            Accounting.Resources.UNKNOWN));
  }

  private void threeJobs() {
    ended(
        11,
        "10_1",
        Fixture.ALICE,
        2,
        "stepfence v1 need=1024M limit=4096M asked=4096M nodes=2 all_need=2048M all_asked=8192M end=completed advice=--mem=1216M",
        "a\033[2J");
    ended(
        10,
        "10_2",
        Fixture.ALICE,
        1,
        "stepfence v1 need=2048M limit=4096M asked=4096M end=completed advice=--mem=2368M later=word",
        "b");
    ended(
        12,
        "12",
        Fixture.BOB,
        1,
        "stepfence v1 need=400M limit=400M asked=400M kills=2 kill=site_cap advice=no_help",
        "c");
    ended(13, "13", Fixture.BOB, 1, "ticket 7", "d");
  }

  @Test
  void slurmsAccountingIsSummedUpWithTheWorstFirst() {
    threeJobs();
    Fixture.Result result = machine.run("report", "--since", "7d");
    assertThat(result.rows())
        .endsWith(
            "alice 2 6144 MiB 2048 MiB 14 0 [###.......] 30%",
            "bob 1 400 MiB 400 MiB 0.000 2",
            "The last column and the unused memory leave out 1 job not known to have finished well.");
    assertThat(result.err()).contains("left out 1 job without our AdminComment");
    assertThat(machine.run("report", "--since", "7d", "--by", "name").out()).contains("a\\x1b[2J");
    assertThat(
            machine
                .run("report", "--since", "7d", "--by", "account", "--json")
                .at("groups/0/unused_gib_hours")
                .getAsDouble())
        .isEqualTo(14);
    assertThat(machine.run("report", "--since", "7d", "--kills").rows())
        .hasSize(2)
        .last()
        .asString()
        .endsWith("12 bob 400 MiB 400 MiB 2 kills at the site's cap");
  }

  @Test
  void aUserGetsOnlyTheirOwnJobsAndAnArrayGetsTheLargestAdvice() {
    threeJobs();
    machine.uid = Fixture.ALICE;
    assertThat(machine.run("report", "--since", "7d").out())
        .contains("alice")
        .doesNotContain("bob");
    assertThat(machine.run("report", "12").exit()).isEqualTo(3);
    assertThat(machine.run("report", "10").rows())
        .last()
        .isEqualTo("next time ask for --mem=2368M, which covers all 2 of these");
    assertThat(machine.run("report", "10_1", "--json").at("advice").getAsString())
        .isEqualTo("--mem=1216M");
  }

  @ParameterizedTest
  @CsvSource({
    "'', 0, how it ended is not recorded",
    "end=timeout, 0, it timed out",
    "end=completed unfinished_step=3, 0, step 3 did not complete",
    "end=completed max_processes=yes, 0, MaxProcesses",
    "end=completed read_back=yes, 0, read files again",
    "end=completed, 3, ask for --mem=1216M"
  })
  void onlyAJobThatIsKnownToHaveFinishedWellWastesMemory(String facts, double unused, String said) {
    ended(
        9,
        "9",
        Fixture.ALICE,
        1,
        "stepfence v1 need=1024M limit=4096M asked=4096M " + facts + " advice=--mem=1216M",
        "a");

    assertThat(
            machine
                .run("report", "--since", "7d", "--json")
                .at("groups/0/unused_gib_hours")
                .getAsDouble())
        .isEqualTo(unused);
    assertThat(machine.run("report", "9").out()).contains("needed about 1024 MiB", said);
  }

  @Test
  void aSizeThatIsGuessedForAThrashingJobIsNotSaidToCoverIt() {
    threeJobs();
    ended(
        13,
        "10_3",
        Fixture.ALICE,
        1,
        "stepfence v1 need=900M limit=1024M asked=1024M thrashed=yes advice=--mem=2048M",
        "c");
    String doubt = ", or more: how much a thrashing job needs is unknown";

    assertThat(machine.run("report", "10").rows())
        .endsWith("next time ask for --mem=2368M" + doubt);
    assertThat(machine.run("report", "10_3").rows())
        .endsWith("next time ask for --mem=2048M" + doubt);
  }

  @Test
  void filesOfBothReleasesAreReadAsPeopleCopyThem() throws IOException {
    Path zipped = machine.folder.resolve("node 2.jsonl.gz");
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(zipped))) {
      out.write(
          ("\ufeff"
                  + Files.readString(Path.of(NEW)).replace("\n", "\r\n\r\n")
                  + "{\"version\":1,\"ty")
              .getBytes(UTF_8));
    }
    Fixture.Result result =
        machine.run(
            "report",
            "--since",
            "2026-12-01",
            "--by",
            "partition",
            "--records",
            OLD,
            zipped.toString());
    assertThat(result.rows())
        .anyMatch(row -> row.matches("grid 1 600 MiB 1\\d\\d MiB 0.000 1"))
        .anyMatch(row -> row.matches("\\(unknown\\) 1 100 MiB 99 MiB 0.000 1"));
    assertThat(result.err()).contains("damaged or of a later version: 1");
    assertThat(
            machine.run("report", "--since", "2026-12-27", "--kills", "--records", OLD, NEW).out())
        .hasLineCount(2)
        .contains("3001_2");
    assertThat(machine.run("report", "--since", "1d", "--records", "absent").err())
        .contains("'absent': there is no such file");
  }

  @Test
  void oneNodesRecordsGiveNoFigureForAJobOnTwoUnlessTheyHaveItsSummary() throws IOException {
    List<String> lines = Files.readAllLines(Path.of(NEW));
    String first = machine.write("first", lines.get(2) + "\n" + lines.get(3)).toString();
    String running = machine.write("running", lines.get(2)).toString();

    assertThat(machine.run("report", "3001_2", "--records", first).out())
        .contains("node2", "will not help");
    assertThat(machine.run("report", "3001_2", "--records", running).out())
        .contains("no figures here for 1 node")
        .doesNotContain("ask for");
    assertThat(machine.run("report", "7", "--records", OLD).rows())
        .filteredOn(row -> row.startsWith("next time"))
        .singleElement()
        .asString()
        .contains("memory ran out")
        .doesNotContain("--mem=");
  }

  @ParameterizedTest
  @CsvSource({
    "2026-12-29T05:48:59.154454141Z, 2026-12-29T05:48:59Z",
    "2028-02-29T23:59:59Z, 2028-02-29T23:59:59Z",
    "2026-12-29T06:48:59+01:00, 2026-12-29T05:48:59Z",
    "2026-12-31T24:00:00Z, 2027-01-01T00:00:00Z",
    "2026-02-30T05:48:59Z,",
    "2026-12-29T05:61:59Z,",
    "2026-12-29T05:48:59.1x4Z,"
  })
  void aRecordsTimeIsReadOrElseTheRecordIsDamaged(String time, String ended) throws IOException {
    String line =
        Files.readAllLines(Path.of(NEW))
            .get(1)
            .replaceFirst("\"time\":\"[^\"]*", "\"time\":\"" + time);
    String file = machine.write("one", line).toString();

    Fixture.Result result =
        machine.run("report", "--since", "2000-01-01", "--kills", "--json", "--records", file);

    if (ended == null) {
      assertThat(result.out()).isEmpty();
      assertThat(result.err()).contains("damaged or of a later version: 1");
    } else {
      assertThat(result.at("ended").getAsString()).isEqualTo(ended);
    }
  }
}
