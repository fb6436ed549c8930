package org.stepfence.cli.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.stepfence.bridge.config.Trust;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.bridge.loading.Trial;
import org.stepfence.spi.SlurmOptions;
import org.stepfence.spi.Text;

/** Looks for what a jar's declaration does not show, or what its compiler only warned of. */
record PluginCheck(Findings found, long uid, Duration patience) {
  /** No more than a step would give the plugin, by default. */
  static final Duration PATIENCE = Duration.ofSeconds(30);

  void run(SitePlugin plugin) {
    Path jar = plugin.jar().orElseThrow();
    String where = Text.printable("Plugin=" + jar + ": ");
    for (String option : plugin.declaration().optionNames()) {
      SlurmOptions.abbreviationTakenBy(option).ifPresent(slip -> found.warning(where + slip));
    }
    try {
      if (Trust.ROOT.objection(jar).isPresent()) {
        found.skipped(where + "its code is not tried, since others than root can change the jar");
      } else {
        trial(jar).ifPresent(problem -> failed(plugin, where + problem));
      }
    } catch (IOException e) {
      found.skipped(where + Text.printable("cannot try its code: " + e.getMessage()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      found.skipped(where + "the trial of its code was interrupted");
    }
  }

  private void failed(SitePlugin plugin, String problem) {
    if (uid != 0) {
      found.warning(problem + "; if it needs root, run this check as root");
    } else if (plugin.optional()) {
      found.warning(problem + "; steps go on without it until it is mended");
    } else {
      found.error(problem + "; mend the plugin, or remove its line");
    }
  }

  /** Why no instance can be made. */
  private Optional<String> trial(Path jar) throws IOException, InterruptedException {
    String action = "cannot make an instance of its class: ";
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:-UsePerfData",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:CompileThresholdScaling=10",
                "-Xmx128m",
                "-cp",
                System.getProperty("java.class.path"),
                Trial.class.getName(),
                jar.toString())
            .redirectInput(new File("/dev/null"))
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      if (!process.waitFor(patience.toMillis(), TimeUnit.MILLISECONDS)) {
        return Optional.of(
            action
                + "its static initializer or constructor did not finish in "
                + patience.toSeconds()
                + " s");
      }
      // Not to the end, which a child of the plugin's could hold off.
      InputStream output = process.getInputStream();
      String text = new String(output.readNBytes(output.available()), UTF_8);
      int verdict = text.lastIndexOf(Trial.VERDICT);
      String problem =
          verdict < 0
              ? "its JVM ended with status " + process.exitValue()
              : text.substring(verdict + Trial.VERDICT.length()).strip();
      return problem.isEmpty() ? Optional.empty() : Optional.of(action + Text.printable(problem));
    } finally {
      if (process.isAlive()) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
      }
      process.destroyForcibly();
    }
  }
}
