package org.stepfence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The script that starts the JVM, with a stand-in for java that prints its arguments. */
class LauncherTest {
  @TempDir Path home;

  @BeforeEach
  void install() throws IOException {
    Files.createDirectory(home.resolve("bin"));
    Files.copy(Path.of("src/dist/bin/stepfence"), home.resolve("bin/stepfence"));
    script("find-java", "printf '%s\\n' \"${0%/bin/*}\" 17 \"${0%/bin/*}/java.jsa\" jars");
    script("java", "printf '%s\\n' \"$@\"");
  }

  @Test
  void onlyTheServiceGetsItsOptionsFileAndOnlyItLacksJffi() throws Exception {
    assertThat(jvmOptions("serve"))
        .anyMatch(option -> option.endsWith("/bin/serve.jvm-options"))
        .noneMatch(option -> option.contains("jffi"));
    assertThat(jvmOptions("status"))
        .noneMatch(option -> option.endsWith("/bin/serve.jvm-options"))
        .anyMatch(option -> option.contains("jffi"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"serve", "report"})
  void aCommandGetsItsOwnOptionsWhereverTheConfigIsNamed(String command) throws Exception {
    List<String> own = jvmOptions(command);

    assertThat(own).isNotEqualTo(jvmOptions("status"));
    assertThat(jvmOptions(command, "--config", "my site.conf")).isEqualTo(own);
    assertThat(jvmOptions("--config", "my site.conf", command)).isEqualTo(own);
    assertThat(jvmOptions("--config=my site.conf", command)).isEqualTo(own);
    assertThat(jvmOptions("--config", command, "status")).isEqualTo(jvmOptions("status"));
  }

  @Test
  void aMissingCommandIsLeftForJavaToReport() throws Exception {
    assertThat(jvmOptions()).isEqualTo(jvmOptions("--config")).isEqualTo(jvmOptions("status"));
  }

  @Test
  void theClassPathIsSortedWhateverTheFoldersOrder() throws Exception {
    Path lib = Files.createDirectory(home.resolve("lib")).toRealPath();
    for (String name : List.of("jna.jar", "asm.jar", "slf4j-api.jar", "asm-tree.jar")) {
      Files.createFile(lib.resolve(name));
    }

    assertThat(jvmOptions("status"))
        .containsSequence(
            "-cp", "@/asm-tree.jar:@/asm.jar:@/jna.jar:@/slf4j-api.jar".replace("@", "" + lib));
  }

  private List<String> jvmOptions(String... arguments) throws IOException, InterruptedException {
    Stream<String> launcher = Stream.of("sh", home.resolve("bin/stepfence").toString());
    Process process =
        new ProcessBuilder(Stream.concat(launcher, Stream.of(arguments)).toList())
            .redirectErrorStream(true)
            .start();
    List<String> words =
        new String(process.getInputStream().readAllBytes(), UTF_8).lines().toList();
    assertThat(process.waitFor()).as("%s", words).isZero();
    int main = words.indexOf(Main.class.getName());
    assertThat(words.subList(main + 1, words.size())).containsExactly(arguments);
    return words.subList(0, main);
  }

  private void script(String name, String text) throws IOException {
    Path file = Files.writeString(home.resolve("bin").resolve(name), "#!/bin/sh\n" + text + "\n");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }
}
