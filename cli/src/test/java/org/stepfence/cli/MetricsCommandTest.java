package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.accounting.Counters;
import org.stepfence.proctrack.kernel.FakeKernel;

class MetricsCommandTest {
  private Fixture machine;

  @BeforeEach
  void runAJob(@TempDir Path folder) {
    machine = new Fixture(FakeKernel.Version.V2, folder);
    Steps steps = new Steps(machine);
    steps.use(steps.start(Fixture.ALICE, 7, "0", 200).memory().job(), 1, 2);
    Counters counters = new Counters();
    counters.add(Counters.KILLS + "site_cap", 3);
    counters.hookTook("init", 2_000_000);
    counters.hookTook("init", 11_000_000_000L);
    counters.flushTo(machine.store::count);
  }

  @Test
  void hasGaugesCountersAndACumulativeHistogram() {
    String job = "{job_id=\"7\",node=\"node1\",uid=\"1500\",user=\"alice\"} ";
    assertThat(machine.run("metrics").out().lines())
        .contains(
            "stepfence_job_memory_limit_bytes" + job + 1200 * Fixture.MIB,
            "stepfence_job_memory_used_bytes" + job + 3 * Fixture.MIB,
            "stepfence_user_processes{node=\"node1\",uid=\"1500\",user=\"alice\"} 2",
            "stepfence_running_steps{node=\"node1\"} 1",
            "stepfence_refusals_total 0",
            "stepfence_kills_total{limit=\"site_cap\"} 3",
            "stepfence_kills_total{limit=\"unknown\"} 0",
            "stepfence_hook_duration_seconds_bucket{hook=\"init\",le=\"0.001\"} 0",
            "stepfence_hook_duration_seconds_bucket{hook=\"init\",le=\"10\"} 1",
            "stepfence_hook_duration_seconds_bucket{hook=\"init\",le=\"+Inf\"} 2",
            "stepfence_hook_duration_seconds_sum{hook=\"init\"} 11.002000000",
            "stepfence_hook_duration_seconds_count{hook=\"init\"} 2")
        .as("no limit is no sample")
        .noneMatch(line -> line.contains("user_memory_limit"));
  }

  @Test
  void aNameCannotLeaveItsLabel() {
    machine.users.put(Fixture.ALICE, "a\"} 1\nb\\");
    assertThat(machine.run("metrics").out()).contains("user=\"a\\\"} 1\\\\x0ab\\\\\"} 2\n");
  }

  @Test
  void aFileIsReplacedWholeAndReadableByAll() throws IOException {
    Path file = machine.write("collector/stepfence.prom", "old");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    try (InputStream reader = Files.newInputStream(file)) {
      assertThat(machine.run("metrics", "--output", file.toString()))
          .isEqualTo(new Fixture.Result(0, "", ""));
      assertThat(reader).hasContent("old");
    }
    assertThat(file).hasContent(machine.run("metrics").out());
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-r--r--");
    assertThat(file.getParent().toFile().list()).containsExactly("stepfence.prom");
  }

  @Test
  void aLinkOrAMissingFolderIsRefused() throws IOException {
    Path link =
        Files.createSymbolicLink(machine.folder.resolve("link"), machine.write("precious", "kept"));
    assertThat(machine.run("metrics", "-o", link.toString()).err()).contains("no regular file");
    assertThat(link).isSymbolicLink().hasContent("kept");
    Fixture.Result missing = machine.run("metrics", "-o", machine.folder + "/none/a.prom");
    assertThat(missing.exit()).isEqualTo(1);
    assertThat(missing.err()).contains("No such file or directory");
  }
}
