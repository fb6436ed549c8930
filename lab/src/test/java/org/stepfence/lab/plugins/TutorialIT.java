package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Lab;

/** Follows the tutorial's own text: its files, Maven, its commands and their output. */
class TutorialIT extends PluginCase {
  private static final Pattern FILE = Pattern.compile("(?s)\n`([^`\n]+)`:\n\n```\\w+\n(.*?)```");
  private static final Pattern SCRIPT = Pattern.compile("(?s)```sh\n(.*?)```");
  private static final Pattern COMMAND = Pattern.compile("(?m)^\\$ (.*)\n(.*)$");

  @Test
  void anOutsideProjectBuildsAgainstThePackageAndRuns() throws Exception {
    String page = Files.readString(Lab.CHECKOUT.resolve("docs/plugin-tutorial.md"));
    List<String> scripts = SCRIPT.matcher(page).results().map(found -> found.group(1)).toList();
    assertThat(scripts).as("the scripts that build, install and copy an example").hasSize(3);

    try (Author author = new Author(cluster, work)) {
      for (var file : FILE.matcher(page).results().toList()) {
        Path path = author.home().resolve(file.group(1));
        Files.createDirectories(path.getParent());
        Files.writeString(path, file.group(2));
      }
      assertThat(author.run(scripts.get(0)))
          .containsPattern("Tests run: 2.*, Failures: 0, Errors: 0, Skipped: 0")
          .doesNotContainPattern("\\[\\S*WARNING");
      cluster.root("mkdir target").succeeds();
      cluster.copy(author.home().resolve("target/threads.jar"), "/lab/target/threads.jar");

      author.run("mkdir elsewhere; cd elsewhere\n" + scripts.get(2));
      assertThat(author.home().resolve("elsewhere/renice/target/renice.jar")).isNotEmptyFile();
    }

    cluster.root("set -e\n" + scripts.get(1)).succeeds();
    assertThat(COMMAND.matcher(page).results())
        .hasSize(4)
        .allSatisfy(
            shown ->
                assertThat(cluster.alice(shown.group(1)).output())
                    .containsPattern("(?m)(^|: )" + Pattern.quote(shown.group(2)) + "$"));
  }
}
