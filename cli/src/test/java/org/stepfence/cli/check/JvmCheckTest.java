package org.stepfence.cli.check;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JvmCheckTest {
  private Path root;

  @BeforeEach
  void install(@TempDir Path folder) throws IOException {
    root = folder.toRealPath();
    write("lib/gson.jar", "");
    write("jvm/lib/server/libjvm.so", "");
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    return Files.writeString(root.resolve(name), text);
  }

  private void program(String name, String script) throws IOException {
    Files.setPosixFilePermissions(
        write(name, "#!/bin/sh\n" + script), PosixFilePermissions.fromString("rwx------"));
  }

  private void finderFindsJava() throws IOException {
    program(
        "bin/find-java",
        "cd " + root + "; printf '%s\\n' ${1:-$PWD/jvm} 21 $PWD/java.jsa $PWD/lib/gson.jar");
  }

  private String findings(Optional<String> wanted) {
    Findings all = new Findings(Finding.Topic.JVM);
    JvmCheck.run(all, root, wanted);
    return all.all().stream()
        .map(
            found ->
                (found.severity() + " " + found.check() + " ").toLowerCase(Locale.ROOT)
                    + found.message())
        .collect(Collectors.joining("\n"));
  }

  @Test
  void withoutAJavaTheShimsOwnWordsAreShown() throws IOException {
    assertThat(findings(Optional.empty())).containsPattern("error +jvm .*find-java is missing");
    program("bin/find-java", "echo \"cannot use jvm=$1\" >&2; exit 1");
    assertThat(findings(Optional.of("/old"))).containsPattern("error +jvm +cannot use jvm=/old");
  }

  @Test
  void theJavaThatWasFoundMustStartAndHaveItsFiles() throws IOException {
    finderFindsJava();
    program("jvm/bin/java", "");
    assertThat(findings(Optional.empty()))
        .containsPattern("ok +jvm +Java 21")
        .containsPattern("warning +cds .* is missing.*make-cds");
    program("jvm/bin/java", "exit 1");
    assertThat(findings(Optional.empty())).containsPattern("error +jvm .*fails or hangs");
    Files.delete(root.resolve("lib/gson.jar"));
    assertThat(findings(Optional.empty())).contains("gson.jar is missing");
  }

  @Test
  void theJvmItselfJudgesItsArchive() throws IOException {
    finderFindsJava();
    write("java.jsa", "no archive");
    assertThat(findings(Optional.of(System.getProperty("java.home"))))
        .containsPattern("ok +jvm")
        .contains("does not fit this JVM");
  }
}
