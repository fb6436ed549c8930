package org.stepfence.processor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PluginProcessorTest {
  private static final String HEAD = "@SpankPlugin(name = \"p\") public class P implements Plugin ";

  @TempDir Path folder;

  @Test
  void writesTheDeclarationAndTheServicesEntry() throws IOException {
    String messages =
        compile(
            """
            interface Mixin extends Plugin { default void jobEpilog(JobScript hook) {} }
            abstract class Base implements Mixin { public void init(StepInit hook) {} }
            @SpankPlugin(name = "p") public final class P extends Base {
              enum Scope { TASK, WHOLE_JOB }
              record O(
                  @Option(name = "ram", help = "Two\\n  lines", words = {"share", "none"}, min = 1)
                      Optional<WordOr<List<Size>>> mem,
                  @Option(name = "scope", help = "Größe", label = "WHAT") Optional<Scope> scope) {}
              record A(@Argument(help = "Least", byDefault = "0", max = 19) int min) {}
              record Unrelated(int x) {}
              public void taskInit(TaskInit hook) {}
              public void taskInit(String anOverload) {}
            }
            """);

    assertThat(messages).isEmpty();
    assertThat(folder.resolve("META-INF/services/org.stepfence.api.Plugin")).hasContent("site.P");
    assertThat(Files.readString(folder.resolve("META-INF/stepfence/site.P")).replace('\t', '¦'))
        .isEqualTo(
            """
            stepfence-plugin¦1
            name¦p
            class¦site.P
            hook¦init
            hook¦jobEpilog
            hook¦taskInit
            option¦ram¦size¦list¦1¦1152921504606846976¦share,none¦¦SIZE[,SIZE...]|share|none¦Two lines¦site.P$O¦optional¦¦
            option¦scope¦enum¦one¦0¦0¦¦task,whole-job¦WHAT¦Größe¦site.P$O¦optional¦site.P$Scope¦
            argument¦min¦int¦one¦-2147483648¦19¦¦¦N¦Least¦site.P$A¦plain¦¦0
            """);
  }

  @Test
  void declaresListsTimesDecimalsAndCommands() throws IOException {
    String messages =
        compile(
            HEAD
                + """
        {
          record O(
              @Option(name = "tags", help = "Tags", commands = {Command.SALLOC, Command.SBATCH},
                      helpIn = @Option.Help(command = Command.SBATCH, text = "Job\\ttags"))
                  Optional<List<String>> tags,
              @Option(name = "every", help = "Period", min = 5) Optional<java.time.Duration> every) {}
          record A(@Argument(help = "Share", min = 0, max = 1) double share) {}
        }
        """);

    assertThat(messages).isEmpty();
    assertThat(Files.readString(folder.resolve("META-INF/stepfence/site.P")).replace('\t', '¦'))
        .endsWith(
            """
            option¦tags¦string¦list¦0¦0¦¦¦TEXT[,TEXT...]¦Tags¦site.P$O¦optional¦¦¦sbatch,salloc¦¦Job tags¦¦
            option¦every¦duration¦one¦5¦3153600000¦¦¦TIME¦Period¦site.P$O¦optional¦¦
            argument¦share¦double¦one¦0¦1¦¦¦NUMBER¦Share¦site.P$A¦plain¦¦
            """);
  }

  @Test
  void theBuiltInPluginIsDeclaredButNoService() throws IOException {
    assertThat(
            compile(
                """
                @SpankPlugin(name = "fence") abstract class P implements org.stepfence.spi.BuiltInPlugin {
                  record O(@Option(name = "fence-report", help = "h") Optional<Boolean> report) {}
                }
                """))
        .isEmpty();
    assertThat(folder.resolve("META-INF/stepfence/site.P")).content().contains("fence-report");
    assertThat(folder.resolve("META-INF/services")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          @SpankPlugin(name = "p") public class P {}                                   | must implement
          @SpankPlugin(name = "My P") public class P implements Plugin {}              | lower-case
          @SpankPlugin(name = "p") class P implements Plugin {}                        | public class
          @SpankPlugin(name = "p") public abstract class P implements Plugin {}        | public class
          @SpankPlugin(name = "p") public class P implements Plugin { public P(int x) {} } | constructor
          record P(@Option(name = "a", help = "h") boolean a) {}                       | must be nested
          """)
  void aMistakeInTheClassIsACompileError(String source, String error) throws IOException {
    assertThat(compile(source)).contains("P.java:2: error: ", error);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          @Option(name = "a", help = "h") int a                              | must be an Optional
          @Option(name = "a", help = "h") Optional<Float> a                  | cannot be read from text
          @Option(name = "a", help = "h") Optional<List<Bytes>> a            | cannot be read from text
          @Option(name = "a", help = "h") Optional<?> a                      | cannot be read from text
          @Option(name = "a", help = "h") Optional<java.nio.file.Path> a     | only an @Argument
          @Option(name = "--a", help = "h") boolean a                        | start with a letter
          @Option(name = "threads", help = "h") boolean a                    | of Slurm itself
          @Option(name = "fence-a", help = "h") boolean a                    | stepfence's own
          @Option(name = "a", help = " ") boolean a                          | help must say
          @Option(name = "a", help = "h", label = "\\t") boolean a           | control characters
          @Option(name = "a", help = "h", min = 1) Optional<String> a        | for numbers, sizes
          @Option(name = "a", help = "h", commands = {}) boolean a           | commands is empty
          @Option(name = "a", help = "h", commands = Command.SBATCH, helpIn = @Option.Help(command = Command.SRUN, text = "t")) boolean a | add it to commands
          @Option(name = "a", help = "h", helpIn = @Option.Help(command = Command.SRUN, text = " ")) boolean a | must say
          @Option(name = "a", help = "h", min = 2, max = 1) Optional<Long> a | between min and max
          @Option(name = "a", help = "h", words = "x") Optional<Size> a      | words need a WordOr
          @Option(name = "a", help = "h") Optional<WordOr<Size>> a           | a WordOr needs words
          @Argument(help = "h", words = "a,b") WordOr<Size> a                | must be lower-case
          @Argument(help = "h", byDefault = "1") Optional<Long> a            | drop the Optional
          @Argument(help = "h") boolean optional                             | stepfence's own
          @Argument(help = "h") int a, @Argument(help = "h") int A           | declared twice
          @Argument(help = "h") int a, int b                                 | every component
          @Argument(help = "h") int a, @Option(name = "b", help = "h") boolean b | every component
          """)
  void aMistakeInARecordIsACompileError(String components, String error) throws IOException {
    assertThat(compile(HEAD + "{\n record R(" + components + ") {} }"))
        .contains("P.java:3: error: ", error);
    assertThat(folder.resolve("META-INF")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          public void taskinit(TaskInit h) {}                          | write taskInit(TaskInit)
          void task_post_fork(TaskHook h) {}                           | write taskPostFork(TaskHook)
          public void jobPrologue(JobScript h) {}                      | write jobProlog(JobScript)
          public void taskInit(TaskHook h) {}                          | write taskInit(TaskInit)
          public void taskExit(String h) {}                            | write taskExit(TaskExit)
          public void slurmdInit() {}                                  | write slurmdInit(Hook)
          public static void unlaod(LoadHook h) {}                     | write unload(LoadHook)
          record R(@Option(name = "tim", help = "h") boolean a) {}     | --tim is short for Slurm's --time
          """)
  void aSlipIsAWarningThatCanBeSuppressed(String member, String warning) throws IOException {
    assertThat(compile(HEAD + "{\n" + member + "}"))
        .contains("P.java:3: warning: ", warning)
        .doesNotContain("error");
    assertThat(folder.resolve("META-INF/stepfence/site.P")).exists();
    assertThat(compile(HEAD + "{ @SuppressWarnings(\"stepfence\") " + member + "}")).isEmpty();
  }

  @Test
  void aSlipInASuperclassIsFoundToo() throws IOException {
    assertThat(
            compile(
                """
        class Base { public void taskinit(TaskInit h) {} }
        @SpankPlugin(name = "p") public class P extends Base implements Plugin {}
        """))
        .contains("write taskInit(TaskInit)");
  }

  @Test
  void helpersAndLongerNamesAreNoSlips() throws IOException {
    assertThat(
            compile(
                HEAD
                    + """
        {
          record R(@Option(name = "time-zone", help = "h") boolean a) {}
          private void taskInits(TaskInit h) {}
          public void announce(TaskInit h) {}
          public String load(String file) { return file; }
          void init() {}
          public void edit(String text) {}
        }
        """))
        .isEmpty();
  }

  /** What javac prints; it finds the processor on the class path. */
  private String compile(String source) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("P.java"),
            "package site; import java.util.*; import org.stepfence.api.*;\n" + source);
    List<String> arguments =
        new ArrayList<>(List.of("-encoding", "UTF-8", "-d", folder.toString(), file.toString()));
    if (Runtime.version().feature() >= 21) {
      arguments.add("-proc:full");
    }
    var output = new java.io.ByteArrayOutputStream();
    ToolProvider.getSystemJavaCompiler()
        .run(null, output, output, arguments.toArray(String[]::new));
    return output.toString(UTF_8);
  }
}
