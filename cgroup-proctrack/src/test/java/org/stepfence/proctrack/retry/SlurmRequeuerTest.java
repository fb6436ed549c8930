package org.stepfence.proctrack.retry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With scripts in place of Slurm's commands. */
class SlurmRequeuerTest {
  private static final String HOME = "stepfence.home";
  private static final Requeuer.OwnedJob JOB = new Requeuer.OwnedJob(1032, 1500, 1500);

  @TempDir Path home;
  private final Requeuer slurm = new SlurmRequeuer();
  private String before;

  @BeforeEach
  void aSlurmOfItsOwn() {
    before = System.setProperty(HOME, home.toString());
  }

  @AfterEach
  void restore() {
    System.getProperties().compute(HOME, (key, value) -> before);
  }

  private void command(String name, String script) throws IOException {
    Path file = Files.createDirectories(home.resolve("slurm/bin")).resolve(name);
    Files.writeString(file, "#!/bin/sh\necho \"$@\" >" + home + "/words\n" + script);
    assertThat(file.toFile().setExecutable(true)).isTrue();
  }

  @Test
  void anElementIsFetchedByItsOwnIdAndChangedByTheNameThatTheControllerGives() throws IOException {
    command("squeue", "echo '1032;1030_2;1500;RUNNING" + ";".repeat(20) + "'");
    command("scontrol", "");

    JobView job = slurm.look(JOB).orElseThrow();
    assertThat(home.resolve("words")).content().contains("--jobs=1032 ");
    slurm.requeue(job);
    assertThat(home.resolve("words")).hasContent("requeue Incomplete 1030_2");

    command("squeue", "echo 'slurm_load_jobs error: Invalid job id specified'; exit 1");
    assertThat(slurm.look(JOB)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "echo Requested operation is presently disabled; exit 1   | true",
        "echo Unable to contact slurm controller; exit 1          | false",
        "echo Socket timed out on send/recv operation; exit 1     | false",
        "echo Job has already finished for job 1032; exit 1       | false",
        "kill -KILL $$                                            | false"
      })
  void onlyTheControllersNoIsARejection(String script, boolean rejected) throws IOException {
    command("scontrol", script);
    IOException failure =
        catchIOException(() -> slurm.requeue(new JobView(JOB, Map.of("JobArrayID", "1032"))));
    assertThat(failure).isNotNull();
    assertThat(failure instanceof Requeuer.Rejected).isEqualTo(rejected);
  }
}
