package org.stepfence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.proctrack.kernel.FakeKernel;
import picocli.CommandLine;

class MainTest {
  private Fixture machine;

  @BeforeEach
  void boot(@TempDir Path folder) {
    machine = new Fixture(FakeKernel.Version.V2, folder);
  }

  @ParameterizedTest
  @ValueSource(strings = {"status", "signal 1 TERM", "report --since 1d", "sweep", "metrics"})
  void aUserIsToldThatItNeedsRootAndIsNotShownAnIdleNode(String command) {
    machine.uid = Fixture.ALICE;
    machine.hasService = false;
    Fixture.Result result = machine.run(command.split(" ", -1));
    assertThat(result.exit()).isEqualTo(4);
    assertThat(result.out()).isEmpty();
    assertThat(result.err()).startsWith("stepfence: cannot ").contains("only root").hasLineCount(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"status --job 9", "signal 9 TERM", "signal 9.0 TERM", "report 9", "explain 9"})
  void aJobThatIsNotHereHasItsOwnExitCode(String command) {
    Fixture.Result result = machine.run(command.split(" ", -1));
    assertThat(result.exit()).isEqualTo(3);
    assertThat(result.err()).containsPattern("(job|step) 9").hasLineCount(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          stauts | did you mean status
          status --jsno | did you mean --json
          status --user nobody-at-all | no such user
          status --watch=0 | from 1 to
          signal 1 TREM | such as TERM
          signal 1 0 | from 1 to 64
          signal 1 99999999999 | from 1 to 64
          signal 1 | SIGNAL
          signal 12_ TERM | 1030_2
          report | --since 7d
          report --since 7x | 2026-12-01
          report --since 2999-01-01 | in the future
          report 1 --kills | one or the other
          report --since 1d --by colour | PARTITION
          status --all-nodes | --job
          report 1.bath | batch, extern or interactive
          report 99999999999999999999 | such as 1234
          report @/etc/hostname | such as 1234
          explain --mem 4X | not a size
          explain --mem 0 | below 1 MiB
          explain --mem 1G --mem-per-cpu 1G | give one
          explain --ntasks 2000000000 | from 1 to 65535
          explain --cpus 4 --total-cpus 2 | from 4 to
          explain --fence-task-mem 1K | less than 1 MiB
          explain 12 --mem 1G | one or the other
          """)
  void aWrongCommandLineGetsTheCauseAndTheFix(String command, String words) {
    Fixture.Result result = machine.run(command.split(" ", -1));
    assertThat(result.exit()).isEqualTo(2);
    assertThat(result.err()).contains(words);
    assertThat(result.err().lines()).allMatch(line -> line.startsWith("stepfence: "));
  }

  @Test
  void errorsDoNotEchoEscapeSequences() {
    assertThat(machine.run("\033[2J").err()).contains("\\x1b[2J").doesNotContain("\033");
  }

  @Test
  void configStandsBeforeOrAfterTheCommand() {
    String config = machine.write("draft.conf", "JobMemoryCapPerNode=400M").toString();
    Fixture.Result before = machine.run("--config", config, "explain");
    assertThat(before.out()).contains("400 MiB");
    assertThat(machine.run("explain", "--config", config)).isEqualTo(before);
  }

  @Test
  void everyCommandHasHelpWithTheExitCodes() {
    for (String command : new CommandLine(new Main()).getSubcommands().keySet()) {
      Fixture.Result help = machine.run(command, "--help");
      assertThat(help.out())
          .startsWith("Usage: stepfence " + command)
          .contains("--config", "Exit codes:");
      assertThat(help.exit()).isZero();
    }
  }

  @Test
  void withNoCommandTheCommandsAreNamed() {
    Fixture.Result result = machine.run();
    assertThat(result.exit()).isEqualTo(2);
    assertThat(result.err()).contains("status", "--help");
  }

  @Test
  void aClosedPipeEndsEvenAWatchInSilence() {
    assertThat(machine.run(failing(new StandardOutput.ReaderGone()), "status", "--watch"))
        .isEqualTo(new Fixture.Result(141, "", ""));
  }

  @Test
  void aFullDiskIsAnError() {
    assertThat(machine.run(failing(new IOException("No space left on device")), "metrics"))
        .isEqualTo(
            new Fixture.Result(
                1, "", "stepfence: cannot write the output: No space left on device\n"));
  }

  private static Writer failing(IOException failure) {
    return new OutputStreamWriter(
        new OutputStream() {
          @Override
          public void write(int data) throws IOException {
            throw failure;
          }
        },
        UTF_8);
  }
}
