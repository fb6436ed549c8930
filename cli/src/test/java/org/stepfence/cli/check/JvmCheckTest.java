package org.stepfence.cli.check;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.cli.system.Installation;

class JvmCheckTest {
  private Path root;
  private JvmCheck check;

  @BeforeEach
  void install(@TempDir Path folder) throws IOException {
    root = folder.toRealPath();
    for (String jar : JvmCheck.JARS) {
      write("home/lib/" + jar, "");
    }
    check =
        new JvmCheck(
            new Installation(
                root.resolve("home"),
                root,
                root.resolve("cache"),
                List.of(root + "/jvm/*/bin/java")));
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    return Files.writeString(root.resolve(name), text);
  }

  private Path java(int release, String script) throws IOException {
    write("jvm/" + release + "/release", "JAVA_VERSION=\"" + release + ".0.1\"");
    write("jvm/" + release + "/lib/server/libjvm.so", "");
    Path java = write("jvm/" + release + "/bin/java", "#!/bin/sh\n" + script);
    return Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
  }

  private String findings(Optional<String> wanted) {
    return String.join("\n", Checkup.of(check.of(wanted)).lines());
  }

  @Test
  void theFirstRecentJavaIsTakenUnlessOneIsNamed() throws IOException {
    Path old = java(11, "");
    assertThat(findings(Optional.empty())).containsPattern("error +jvm +found no Java 17");
    java(21, "");
    Path broken = java(25, "exit 1");
    assertThat(findings(Optional.empty()))
        .containsPattern("ok +jvm +Java 21")
        .containsPattern("warning +cds .* is missing.*make-cds");
    assertThat(findings(Optional.of(old.toString()))).containsPattern("error +jvm .*is no Java 17");
    assertThat(findings(Optional.of(broken.toString())))
        .containsPattern("error +jvm .*fails or hangs");
    Files.delete(root.resolve("home/lib/gson.jar"));
    assertThat(findings(Optional.empty())).contains("gson.jar is missing");
  }

  @Test
  void theJvmItselfJudgesItsArchive() throws IOException {
    Path home = Path.of(System.getProperty("java.home")).toRealPath();
    write("cache/" + home.toString().substring(1).replace('/', '-') + ".jsa", "no archive");
    assertThat(findings(Optional.of(home.toString())))
        .containsPattern("ok +jvm")
        .contains("does not fit this JVM");
  }

  @Test
  void theClassPathIsTheShims() throws IOException {
    assertThat(
            Pattern.compile("[a-z0-9-]+\\.jar")
                .matcher(Files.readString(Path.of("../c-shim/src/jvm.c")))
                .results()
                .map(MatchResult::group))
        .containsExactlyElementsOf(JvmCheck.JARS);
  }
}
