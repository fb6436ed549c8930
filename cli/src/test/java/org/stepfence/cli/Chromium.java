package org.stepfence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.Gson;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Lays pages out in a headless Chromium. */
final class Chromium {
  /** A page may run no script, so another one frames it and measures it. */
  private static final String MEASURE =
      """
      <script>
      onload = () => document.title = encodeURIComponent(JSON.stringify(
        Array.from(frames, ({document: page}) => ({
          text: page.body.innerText,
          overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
          widestShape: Math.round(Math.max(0, ...Array.from(
            page.querySelectorAll('.plot polyline'), shape => shape.getBoundingClientRect().width))),
          fetchingElements: page.querySelectorAll('[src], [href], script').length}))));
      </script>
      """;

  /**
   * What a reader sees. The lengths are in pixels.
   *
   * @param overflow how far the page must be scrolled sideways
   */
  record View(String text, int overflow, int widestShape, int fetchingElements) {}

  private Chromium() {}

  static List<View> show(Path folder, int width, String... pages)
      throws IOException, InterruptedException {
    assumeTrue(
        Stream.of(System.getenv("PATH").split(":", -1))
            .anyMatch(bin -> Files.isExecutable(Path.of(bin, "chromium"))),
        "it needs chromium on the PATH");
    StringBuilder frames = new StringBuilder(MEASURE);
    for (int i = 0; i < pages.length; i++) {
      Files.writeString(folder.resolve(i + ".html"), pages[i]);
      frames.append("<iframe src=%d.html width=%d height=5000></iframe>".formatted(i, width));
    }
    List<String> command =
        new ArrayList<>(
            List.of(
                "chromium",
                "--headless",
                "--disable-gpu",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--allow-file-access-from-files",
                "--user-data-dir=" + folder.resolve("profile"),
                "--dump-dom",
                Files.writeString(folder.resolve("frames.html"), frames).toUri().toString()));
    // As root it does not start otherwise.
    if (Files.getAttribute(folder, "unix:uid").equals(0)) {
      command.add("--no-sandbox");
    }
    Path dom = folder.resolve("dom");
    Path log = folder.resolve("log");
    Process browser =
        new ProcessBuilder(command)
            .redirectOutput(dom.toFile())
            .redirectError(log.toFile())
            .start();
    try {
      assertThat(browser.waitFor(3, TimeUnit.MINUTES)).as("Chromium ends").isTrue();
    } finally {
      browser.destroyForcibly();
    }
    String[] parts = Files.readString(dom).split("</?title>", -1);
    assertThat(parts).as(Files.readString(log)).hasSize(3);
    return List.of(new Gson().fromJson(URLDecoder.decode(parts[1], UTF_8), View[].class));
  }
}
