package org.stepfence.bridge.config;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.stepfence.api.Bytes;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;

class ConfigSourceTest {
  @TempDir Path folder;

  static Stream<List<Bytes>> sharedCases() throws IOException {
    return SharedTable.rows("config.tsv");
  }

  @ParameterizedTest
  @MethodSource("sharedCases")
  void readsTheCasesThatTheShimReads(List<Bytes> row) throws Exception {
    List<ConfigLine> lines =
        source(row.get(1).toByteArray(), row.get(2).toString()).read(Trust.ANYONE);

    assertThat(show(lines)).isEqualTo(row.get(4).toString());
    assertThat(
            lines.stream()
                .map(line -> line.settings().get(0))
                .filter(first -> first.key().equalsIgnoreCase("Plugin"))
                .map(ConfigLine.Setting::value)
                .collect(Collectors.joining(" ")))
        .isEqualTo(row.get(3).toString());
  }

  @Test
  void aLineKnowsWhereItStarts() throws Exception {
    assertThat(source("# c\r\n\r\nA=1 \\\r\n B=2\r\nC=3", "D=4; E=5").read(Trust.ANYONE))
        .extracting(ConfigLine::origin)
        .containsExactly(
            file() + ":3", file() + ":5", "plugstack.conf: rule 1", "plugstack.conf: rule 2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          Cap 4G           | 'Cap' is no Key=Value
          Cap=4 GX         | 'GX' is no Key=Value
          Cap=             | 'Cap' has no value
          Cap= OnOOM=step  | 'Cap' has no value
          =4G              | '=' has no key
          User=a,          | the list of 'User' ends in a comma
          User=a, Cap = 4G | the list of 'User' ends in a comma
          User="a Cap=4G   | the value of 'User' has an open quote
          ;Cap=4G          | ';' parts lines only in plugstack.conf
          User=a; Cap=4G   | ';' parts lines only in plugstack.conf
          x\033[2J         | 'x\\x1b[2J' is no Key=Value
          """)
  void aMistakeIsNamedWithItsLineAndSparesTheOthers(String line, String problem) throws Exception {
    List<String> problems = new ArrayList<>();

    var lines =
        source("A=1\nB=2 \\\n C=3\nD=4 \\\nE=x\n" + line + "\nF=6", "")
            .read(Trust.ANYONE, problems);

    assertThat(show(lines)).isEqualTo("A=1|B=2 C=3|D=4 E=x|F=6");
    assertThat(problems).singleElement().asString().startsWith(file() + ":6: " + problem);
  }

  @Test
  void theShimsArgumentAmongTheRulesIsAMistake() throws Exception {
    assertRefused(source("", "Enforce=no host=service"), "rule 1: host= is the shim's own");
  }

  @Test
  void aNamedFileMustExist() {
    assertRefused(ConfigSource.ofPlugstack(List.of("config=" + file())), "does not exist");
  }

  @Test
  void theDefaultFileNeedNotExist() throws Exception {
    assumeFalse(Files.exists(ConfigSource.DEFAULT_FILE), "stepfence is installed on this machine");
    assertThat(show(ConfigSource.ofPlugstack(List.of("A=1")).read(Trust.ROOT))).isEqualTo("A=1");
  }

  @Test
  void aFolderIsNoConfig() {
    assertRefused(ConfigSource.ofPlugstack(List.of("config=" + folder)), "no regular file");
  }

  @Test
  void utf16IsRefusedWithTheFix() throws Exception {
    assertRefused(source("A=1".getBytes(UTF_16), ""), "save it as UTF-8");
  }

  @Test
  void oneMebibyteIsTheLimit() throws Exception {
    String largest = "A=1" + "\n".repeat(ConfigSource.LARGEST_FILE - 3);
    assertThat(source(largest, "").read(Trust.ANYONE)).hasSize(1);
    assertRefused(source(largest + "\n", ""), "larger than 1 MiB");
  }

  @Test
  void aFileOfMistakesGivesABoundedList() throws Exception {
    List<String> problems = new ArrayList<>();
    assertThat(source("x\n".repeat(100_000), "").read(Trust.ANYONE, problems)).isEmpty();
    assertThat(problems).hasSize(100);
  }

  @Test
  void noiseGivesLinesOrPrintableProblemsAndNeverHidesALaterLine() {
    var pieces =
        List.of("A", "=", "=4", " ", "G", ",", "\n", "\r", "\\", "#", ";", "\"", "'", "\033");
    Random random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      String noise =
          random
              .ints(random.nextInt(16), 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(Collectors.joining());
      List<String> problems = new ArrayList<>();

      var lines =
          ConfigParser.parse(
              ConfigCursor.ofFile("f", noise + "\n\n\nLast=1\n" + noise),
              problems,
              new ArrayList<>());

      assertThat(show(lines)).as(noise).contains("Last=1");
      assertThat(problems).allMatch(problem -> problem.matches("f:\\d+: [ -~]+"));
    }
  }

  private Path file() {
    return folder.resolve("plugin.conf");
  }

  private ConfigSource source(String text, String arguments) throws IOException {
    return source(text.getBytes(UTF_8), arguments);
  }

  private ConfigSource source(byte[] text, String arguments) throws IOException {
    List<String> words = new ArrayList<>(List.of("config=" + Files.write(file(), text)));
    words.addAll(List.of(arguments.split(" ", -1)));
    return ConfigSource.ofPlugstack(words);
  }

  private static void assertRefused(ConfigSource source, String problem) {
    assertThatThrownBy(() -> source.read(Trust.ANYONE))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(problem);
  }

  private static String show(List<ConfigLine> lines) {
    return lines.stream()
        .map(
            line ->
                line.settings().stream()
                    .map(s -> s.key() + "=" + s.value())
                    .collect(Collectors.joining(" ")))
        .collect(Collectors.joining("|"));
  }
}
