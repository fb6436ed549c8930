package org.stepfence.proctrack.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.Platform;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** JNA starts once in a JVM, so each test has a JVM of its own. */
class JnaTest {
  @TempDir Path home;

  static final class Starter {
    public static void main(String[] arguments) {
      System.out.println(
          "pid "
              + (Jna.process().getFunction("getpid").invokeInt(new Object[0])
                  == ProcessHandle.current().pid()));
      for (String key :
          List.of(
              "jnidispatch.path",
              "jna.boot.library.path",
              "jna.nounpack",
              "jna.platform.library.path")) {
        System.out.println(key + "=" + System.getProperty(key));
      }
    }
  }

  @Test
  void theInstalledLibraryIsLoadedAndNoSettingIsLeftForAPlugin() throws Exception {
    Path library = Files.createDirectory(home.resolve("native")).resolve("libjnidispatch.so");
    try (InputStream in =
        Platform.class.getResourceAsStream(Platform.RESOURCE_PREFIX + "/libjnidispatch.so")) {
      Files.copy(in, library);
    }

    assertThat(start().lines())
        .contains(
            "pid true",
            "jnidispatch.path=" + library,
            "jna.boot.library.path=null",
            "jna.nounpack=null",
            "jna.platform.library.path=null");
  }

  @Test
  void withoutItNothingIsUnpacked() throws Exception {
    assertThat(start()).contains("UnsatisfiedLinkError");
    assertThat(home).isEmptyDirectory();
  }

  private String start() throws IOException {
    Process process =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("java.class.path"),
                "-Dstepfence.home=" + home,
                "-Djava.io.tmpdir=" + home,
                "-Duser.home=" + home,
                Starter.class.getName())
            .redirectErrorStream(true)
            .start();
    return new String(process.getInputStream().readAllBytes(), UTF_8);
  }
}
