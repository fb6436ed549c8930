package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.slurm.Accounting.Tres;
import org.stepfence.proctrack.kernel.FakeKernel;

/** {@code report} on a machine that has only Slurm's accounting. */
class LoginNodeTest {
  private static final String WELL =
      "stepfence v1 need=100M limit=1000M asked=1000M end=completed advice=--mem=120M";
  private static final String KILLED =
      "stepfence v1 need=80M limit=80M asked=300M nodes=2 all_need=100M all_asked=600M kills=2 kill=site_cap"
          + " first_kill=1798000000,node2,0,site_cap,80M,my%20h%C3%B6g%2C%1B end=out_of_memory advice=no_help";
  private static final String RECORDS =
      "../cgroup-proctrack/src/test/resources/formats/records-1-summary/records.jsonl";

  private Fixture machine;

  @BeforeEach
  void boot(@TempDir Path folder) {
    machine = new Fixture(FakeKernel.Version.V2, folder);
    machine.hasService = false;
    machine.configure("", "");
    ended(1, "1", Fixture.ALICE, "physics", 30, "COMPLETED", WELL, "align");
    ended(2, "2", Fixture.BOB, "biology", 5, "COMPLETED", WELL, "secret");
    ended(3, "3", Fixture.ALICE, "biology", 3, "REQUEUED", KILLED, "mpi");
    ended(3, "3", Fixture.ALICE, "biology", 1, "COMPLETED", WELL, "mpi");
  }

  private void ended(
      long id,
      String shown,
      long uid,
      String account,
      int hoursAgo,
      String state,
      String comment,
      String name) {
    boolean onTwo = comment.contains("nodes=2");
    Tres tres = onTwo ? new Tres(600, 2, 2) : new Tres(1000, 1, 1);
    machine.accounting.accounted.add(
        new Accounting.Accounted(
            id,
            shown,
            uid,
            "",
            account,
            onTwo ? "grid" : "batch",
            3600,
            Optional.of(Instant.now().minus(Duration.ofHours(hoursAgo))),
            comment,
            name,
            new Accounting.Resources(
                state, "normal", onTwo ? "node[1-2]" : "node1", tres, tres, true, 0, 0)));
  }

  private Fixture.Result report(String options) {
    return machine.run(("report " + options).split(" ", -1));
  }

  private String page(String options) throws IOException {
    Path file = machine.folder.resolve("page.html");
    Fixture.Result result = report(options + " --html " + file);
    assertThat(result.exit()).as(result.err()).isZero();
    return Files.readString(file);
  }

  @Test
  void theAnswerComesFirstAndHasTheKillOfAnEarlierRun() {
    assertThat(report("3").rows())
        .startsWith(
            "job 3: COMPLETED, after 1 earlier run",
            "first kill: "
                + Entry.local("2026-12-23T04:26:40Z")
                + " on node2, step 0: 'my hög,\\x1b' at the site's cap of 80 MiB")
        .anyMatch(row -> row.matches("earlier .*2 processes killed.*"));
    assertThat(report("3 --json").at("earlier_runs/0/first_kill/node").getAsString())
        .isEqualTo("node2");
    assertThat(AdminComment.isEmptyOrOurs(KILLED)).isTrue();
  }

  @Test
  void anOlderJobWithTheSameIdIsNoEarlierRun() {
    ended(3, "3", Fixture.BOB, "biology", 0, "COMPLETED", WELL, "other");
    assertThat(report("3").out()).startsWith("job 3: COMPLETED\n").doesNotContain("kill");
  }

  @Test
  void aJobWithoutACommentStillHasItsState() {
    ended(9, "9", Fixture.BOB, "biology", 0, "NODE_FAIL", "", "other");
    assertThat(report("9").err()).contains("shows it as NODE_FAIL");
  }

  @Test
  void elementsThatWereCancelledBeforeTheyRanDoNoHarm() {
    ended(9, "9_[1-4,6-9%2]", Fixture.BOB, "biology", 0, "CANCELLED by 0", "", "other");
    assertThat(report("--since 2d").out()).startsWith("4 jobs");
  }

  @Test
  void anArraysElementsCountAlsoWithoutAComment() {
    ended(21, "20_1", Fixture.BOB, "biology", 0, "COMPLETED", WELL, "a");
    ended(22, "20_2", Fixture.BOB, "biology", 0, "NODE_FAIL", "", "a");
    ended(20, "20_[3-9]", Fixture.BOB, "biology", 0, "PENDING", "", "a");
    assertThat(report("20").rows())
        .startsWith(
            "2 jobs: 1 COMPLETED, 1 NODE_FAIL; more are PENDING",
            "There are no figures for 1 of them, which the rest of this report leaves out.");
  }

  @Test
  void aJobOnSeveralNodesIsShownForWhatItIs() throws IOException {
    String wide = WELL.replace(" end=", " nodes=2 all_need=200M all_asked=2000M end=");
    ended(9, "9", Fixture.BOB, "x", 0, "COMPLETED", wide, "wide");
    assertThat(page("--since 1d -A x")).contains("<td>1000 MiB<td class=\"wide\">100 MiB");
    assertThat(report("--since 1d -A x --by node").out()).contains("once for each of its nodes");
  }

  @Test
  void anArrayFitsAScreen() {
    for (int i = 1; i <= 500; i++) {
      boolean dies = i == 250;
      ended(
          100 + i,
          "600_" + i,
          Fixture.BOB,
          "biology",
          0,
          dies ? "OUT_OF_MEMORY" : "COMPLETED",
          dies ? KILLED : WELL,
          "a");
    }
    List<String> rows = report("600").rows();
    assertThat(rows)
        .hasSizeLessThan(20)
        .first()
        .isEqualTo("500 jobs: 499 COMPLETED, 1 OUT_OF_MEMORY");
    assertThat(rows.get(1)).startsWith("first kill, in 600_250: ");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--until 4h | 2 jobs since",
        "--user alice | 3 jobs of alice since",
        "-u alice,bob -A biology | 3 jobs of alice, bob in account biology since",
        "--partition grid | 1 job in partition grid since",
        "-A biology -p batch --until 2h | 1 job in account biology in partition batch since",
        "--account none | 0 jobs in account none since"
      })
  void filtersHoldTogether(String options, String start) {
    assertThat(report("--since 2d " + options).out())
        .startsWith(start)
        .contains("Slurm's accounting");
  }

  @Test
  void aNodeHasItsPartOfAJobAndItsOwnKills() {
    assertThat(report("--since 2d --by node --csv").rows())
        .containsExactly(
            "node,jobs,finished_jobs,asked_mib,need_mib,asked_gib_hours,unused_gib_hours,kills,killed_jobs,gave_way_jobs,saved_jobs",
            "node1,4,3,825,87,2.930,2.637,0,0,0,0",
            "node2,1,0,300,50,0.000,0.000,2,1,0,0");
    assertThat(report("--since 2d --by node --kills --csv").rows())
        .hasSize(2)
        .last()
        .asString()
        .endsWith(",3,node2,300,50,2,site_cap,false,,false");
  }

  @Test
  void whatAnSrunClaimsIsNotTakenForItsPartition() throws IOException {
    String srun =
        Files.readAllLines(Path.of(RECORDS)).stream()
            .filter(line -> line.contains("\"type\":\"step\"") && line.contains("\"step\":\"0\""))
            .findFirst()
            .orElseThrow()
            .replaceAll("\"partition\":\"\\w+\"", "\"partition\":\"claimed\"");
    assertThat(srun).contains("claimed");
    String since = "--since 2026-01-01 --records " + machine.write("srun", srun);

    assertThat(report(since + " --by partition").out())
        .contains("(unknown)")
        .doesNotContain("claimed");
    assertThat(report(since + " --partition claimed").out()).startsWith("0 jobs");
    assertThat(report(since.replace("--records", "--records " + RECORDS) + " -p grid").out())
        .doesNotStartWith("0 jobs");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {"=1+1|'=1+1,", "@a,\"b\"|\"'@a,\"\"b\"\"\",", "a;-1|a;'-1,", "` +1`|`' +1,`"})
  void aNameStaysTextInASpreadsheet(String name, String cell) {
    ended(9, "9", Fixture.BOB, "x", 0, "COMPLETED", WELL, name);
    assertThat(report("--since 1d -A x --by name --csv").out().lines())
        .last()
        .asString()
        .startsWith(cell);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--since 1h --until 2h",
        "--since 1h --csv --json",
        "3 --csv",
        "3 -u bob",
        "--since 1h -u nobody",
        "--since 1h --html x --kills"
      })
  void aMistakeIsRefused(String options) {
    assertThat(report(options).exit()).isEqualTo(2);
  }

  @Test
  void aPageEscapesNamesAndShowsAUserOnlyTheirOwnJobs() throws IOException {
    ended(9, "9", Fixture.ALICE, "x", 0, "COMPLETED", WELL, "<script>\u202e");
    assertThat(page("--since 2d"))
        .contains(
            "secret",
            "&lt;script&gt;",
            "120M?",
            "the site&#39;s cap",
            "<polyline class=\"reserved\"")
        .doesNotContain("<script", "\u202e", "http:", "https:");
    machine.uid = Fixture.ALICE;
    assertThat(page("--since 2d")).contains("align").doesNotContain("secret", "bob");
    assertThat(page("--since 2d -A none")).contains("0 jobs").doesNotContain("<polyline");
    assertThat(report("--since 2d --html /no/such/folder").err()).contains("/no/such/folder");
  }

  @Test
  void aJobsPageHasAChartForEachNodeIfThereAreRecords() throws IOException {
    assertThat(page("3001_2 --records " + RECORDS))
        .contains("Job 3001_2 on node1", "<polyline class=\"used\"", "<polyline class=\"limit\"");
    assertThat(page("3")).contains("first kill", "--records").doesNotContain("<polyline");
  }

  @ParameterizedTest
  @ValueSource(ints = {360, 1200})
  void aBrowserShowsAllOfAPageAndNamesAsText(int width) throws Exception {
    String name = "<img/src=x><b>" + "long".repeat(30);
    ended(9, "9", Fixture.ALICE, "x", 0, "COMPLETED", WELL, name);
    List<Chromium.View> views =
        Chromium.show(
            machine.folder, width, page("--since 2d"), page("3001_2 --records " + RECORDS));

    assertThat(views.get(0).text()).contains("<img/src=x><b>long", "Ask for", "the site's cap");
    assertThat(views.get(1).text()).contains("Job 3001_2 on node1");
    assertThat(views)
        .allSatisfy(
            view -> {
              assertThat(view.overflow()).isZero();
              assertThat(view.widestShape()).isGreaterThan(width / 2);
              assertThat(view.fetchingElements()).isZero();
            });
  }

  @Test
  void anOperatorSeesAllJobsAndChangesNothing() {
    machine.uid = Fixture.ALICE;
    assertThat(report("2").exit()).isEqualTo(3);
    assertThat(report("--since 2d -u bob").exit()).isEqualTo(4);

    Fixture helpdesk = new Fixture(FakeKernel.Version.V2, machine.folder);
    helpdesk.accounting.accounted.addAll(machine.accounting.accounted);
    helpdesk.configure("", "Operators=staff,physics");
    helpdesk.uid = Fixture.ALICE;
    machine = helpdesk;
    assertThat(report("2").out()).startsWith("job 2: COMPLETED");
    assertThat(report("--since 2d").out()).startsWith("4 jobs");
    assertThat(machine.run("advise", "--name", "secret", "-u", "bob").exit()).isZero();
    assertThat(machine.run("signal", "2", "KILL").exit()).isEqualTo(4);
    assertThat(machine.run("sweep").exit()).isEqualTo(4);
  }
}
