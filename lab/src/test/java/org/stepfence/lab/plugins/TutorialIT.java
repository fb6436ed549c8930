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
  private static final Pattern COMMAND = Pattern.compile("(?m)^\\$ (.*)\n(.*)$");

  @Test
  void anOutsideProjectBuildsAgainstTheInstalledJarsAndRuns() throws Exception {
    String page = Files.readString(Lab.CHECKOUT.resolve("docs/plugin-tutorial.md"));
    Workshop workshop = new Workshop(cluster, work);
    Path project = work.resolve("project");
    for (var file : FILE.matcher(page).results().toList()) {
      Path path = project.resolve(file.group(1));
      Files.createDirectories(path.getParent());
      Files.writeString(path, file.group(2));
    }
    for (String jar : List.of("plugin-api", "slf4j-api", "spank-bridge")) {
      workshop.fetch("usr/lib/stepfence/lib/" + jar + ".jar");
    }
    workshop.fetch("usr/share/stepfence/plugin-testkit.jar");

    String built =
        Workshop.execute(
            "mvn", "-B", "-f", project.toString(), "-Dprefix=" + work.resolve("usr"), "package");
    assertThat(built).contains("Tests run: 2, Failures: 0, Errors: 0, Skipped: 0");

    cluster.root("mkdir target").succeeds();
    cluster.copy(project.resolve("target/threads.jar"), "/lab/target/threads.jar");
    cluster.root("set -e\n" + page.replaceFirst("(?s).*```sh\n(.*?)```.*", "$1")).succeeds();
    assertThat(COMMAND.matcher(page).results())
        .hasSize(4)
        .allSatisfy(
            shown ->
                assertThat(cluster.alice(shown.group(1)).output())
                    .containsPattern("(?m)(^|: )" + Pattern.quote(shown.group(2)) + "$"));
  }
}
