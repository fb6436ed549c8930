package org.stepfence.bridge.loading;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.stepfence.api.Argument;
import org.stepfence.api.Bytes;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.WordOr;

/** From the annotations, through the real processor, to the plugin's records. */
public class DeclarationTest {
  enum Scope {
    TASK,
    WHOLE_JOB
  }

  @SpankPlugin(name = "typed")
  public static final class Typed implements Plugin {
    record Options(
        @Option(name = "hush", help = "h") boolean quiet,
        @Option(name = "report", help = "h") Optional<Boolean> report,
        @Option(name = "renice", help = "h", min = -20, max = 19) Optional<Integer> nice,
        @Option(name = "ram", help = "h", words = "none") Optional<WordOr<List<Size>>> mem,
        @Option(name = "scope", help = "h", words = "auto") Optional<WordOr<Scope>> scope) {}

    record Raw(@Option(name = "raw", help = "h") Optional<Bytes> raw) {}

    record Settings(
        @Argument(help = "where it goes") Path root,
        @Argument(name = "max-age", help = "h", byDefault = "7") long maxAge,
        @Argument(help = "h", byDefault = "whole-job") Scope scope,
        @Argument(help = "h") boolean verbose,
        @Argument(help = "h") Optional<String> note) {
      Settings {
        if (maxAge == 13) {
          throw new Refusal("unlucky");
        }
      }
    }
  }

  private final Declaration plugin = typed(Map.of("root", "/r"));

  @Test
  void optionsThatWereNotGivenAreEmpty() {
    assertThat(plugin.options(Map.of("anothers", Bytes.of("x")), Typed.Options.class))
        .isEqualTo(
            new Typed.Options(
                false, Optional.empty(), Optional.empty(), Optional.empty(), Optional.empty()));
  }

  @Test
  void optionsArriveTyped() {
    Bytes raw = Bytes.of(new byte[] {-1});
    Map<String, Bytes> given =
        Map.of(
            "hush", Bytes.of(""),
            "report", Bytes.of("no"),
            "renice", Bytes.of("-3"),
            "ram", Bytes.of("1,2G"),
            "scope", Bytes.of("whole-job"),
            "raw", raw);

    assertThat(plugin.options(given, Typed.Options.class))
        .isEqualTo(
            new Typed.Options(
                true,
                Optional.of(false),
                Optional.of(-3),
                Optional.of(
                    new WordOr.Value<>(List.of(Size.ofMebibytes(1), Size.ofMebibytes(2048)))),
                Optional.of(new WordOr.Value<>(Scope.WHOLE_JOB))));
    assertThat(plugin.options(given, Typed.Raw.class).raw()).contains(raw);
  }

  @Test
  void aBadOptionIsARefusal() {
    assertThatThrownBy(() -> plugin.checkOptions(Map.of("renice", Bytes.of("9\n"))))
        .isInstanceOf(Refusal.class)
        .hasMessage("invalid --renice='9\\x0a': write a whole number from -20 to 19");
  }

  @Test
  void argumentsHaveDefaultsAndTakeAnyCase() {
    assertThat(plugin.arguments(Typed.Settings.class))
        .isEqualTo(new Typed.Settings(Path.of("/r"), 7, Scope.WHOLE_JOB, false, Optional.empty()));
    var given =
        Map.of("ROOT", "/r", "Max-Age", "1", "scope", "task", "verbose", "yes", "note", "n");
    assertThat(typed(given).arguments(Typed.Settings.class))
        .isEqualTo(new Typed.Settings(Path.of("/r"), 1, Scope.TASK, true, Optional.of("n")));
  }

  @Test
  void everyBadArgumentIsNamed() {
    assertThatThrownBy(() -> typed(Map.of("maxage", "1", "scope", "x")))
        .hasMessageContainingAll(
            "unknown argument 'maxage'; the nearest is max-age",
            "add root= (where it goes)",
            "invalid scope='x': no such choice; write task or whole-job");
    assertThatThrownBy(() -> typed(Map.of("root", "r")))
        .hasMessageContaining("not an absolute path");
  }

  @Test
  void whatARecordsConstructorThrowsComesThrough() {
    Declaration unlucky = typed(Map.of("root", "/r", "max-age", "13"));
    assertThatThrownBy(() -> unlucky.arguments(Typed.Settings.class)).isInstanceOf(Refusal.class);
  }

  @Test
  void askingForTheWrongRecordIsExplained() {
    assertThatThrownBy(() -> plugin.arguments(Typed.Options.class))
        .hasMessageContaining("Options is not a record of @Arguments");
  }

  static Declaration typed(Map<String, String> arguments) {
    List<String> words = arguments.entrySet().stream().map(Object::toString).toList();
    return SitePlugin.of(Typed.class, Typed::new, words).declaration();
  }
}
