package org.stepfence.bridge.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TrustTest {
  @TempDir Path folder;
  private Path inner;
  private Path file;
  private Trust trust;

  @BeforeEach
  void makeFiles() throws IOException {
    inner = chmod(Files.createDirectory(folder.resolve("inner")), 0755);
    file = chmod(Files.writeString(inner.resolve("file"), "A=1"), 0644);
    trust = Trust.rootAnd((Integer) Files.getAttribute(file, "unix:uid"));
  }

  @ParameterizedTest
  @ValueSource(ints = {0664, 0646, 01666})
  void aWritableFileIsRefused(int mode) throws IOException {
    assertThat(trust.objection(file)).isEmpty();
    chmod(file, mode);
    assertThat(trust.objection(file).orElseThrow())
        .contains(file + " (mode " + Integer.toOctalString(mode), "chmod go-w");
    assertThatThrownBy(() -> new ConfigSource(Optional.of(file), "").read(trust))
        .hasMessageContaining("chmod go-w");
  }

  @Test
  void aWritableFolderIsRefusedUnlessSticky() throws IOException {
    chmod(inner, 0777);
    assertThat(trust.objection(file).orElseThrow()).contains(inner + " (mode 777)");
    chmod(inner, 01777);
    assertThat(trust.objection(file)).isEmpty();
  }

  @Test
  void anotherOwnerIsRefused() throws IOException {
    if (Files.getAttribute(file, "unix:uid").equals(0)) {
      Files.setAttribute(file, "unix:uid", 1234);
    }
    assertThat(Trust.ROOT.objection(file).orElseThrow()).contains("belongs to uid", "chown");
  }

  @Test
  void everyFolderBetweenLinksCounts() throws IOException {
    Path open = chmod(Files.createDirectory(folder.resolve("open")), 0755);
    Files.createSymbolicLink(open.resolve("hop"), Path.of("../inner/file"));
    Path link = Files.createSymbolicLink(inner.resolve("link"), open.resolve("hop"));
    assertThat(trust.objection(link)).isEmpty();
    chmod(open, 0777);
    assertThat(trust.objection(link).orElseThrow()).contains(open + " (mode 777)");
  }

  @Test
  void aLoopOfLinksEnds() throws IOException {
    Path loop = Files.createSymbolicLink(inner.resolve("loop"), Path.of("loop"));
    assertThatThrownBy(() -> trust.objection(loop)).hasMessageContaining("too many levels");
  }

  private static Path chmod(Path path, int mode) throws IOException {
    return Files.setAttribute(path, "unix:mode", mode);
  }
}
