package org.stepfence.proctrack.leftovers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.NativeLibrary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OpenFolderTest {
  private static final int CLONE_FILES = 0x400;

  @Test
  void aThreadWithDescriptorsOfItsOwnWalksFoldersAsAnEmbeddedJvmMust(@TempDir Path top)
      throws Exception {
    Files.createFile(Files.createDirectory(top.resolve("folder")).resolve("file"));
    // Loads the classes here, since a jar that the other thread opened would be closed to the rest.
    assertThat(firstNameInFirstFolder(top)).isEqualTo("file");

    FutureTask<Optional<String>> walk =
        new FutureTask<>(
            () ->
                NativeLibrary.getProcess()
                            .getFunction("unshare")
                            .invokeInt(new Object[] {CLONE_FILES})
                        == 0
                    ? Optional.of(firstNameInFirstFolder(top))
                    : Optional.empty());
    new Thread(walk).start();

    assumeTrue(walk.get().isPresent(), "this container forbids unshare");
    assertThat(walk.get()).contains("file");
  }

  private static String firstNameInFirstFolder(Path top) {
    try (OpenFolder outer = OpenFolder.open(top).orElseThrow();
        OpenFolder inner = outer.next().open().orElseThrow()) {
      return inner.next().name();
    }
  }
}
