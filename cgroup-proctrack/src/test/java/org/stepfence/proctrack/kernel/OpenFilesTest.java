package org.stepfence.proctrack.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OpenFilesTest {
  private final Kernel kernel = Kernel.real();
  @TempDir Path folder;

  @Test
  void aFileStaysOpenUntilItsLastKeeperIsDone() throws IOException {
    Path file = Files.writeString(folder.resolve("memory.current"), "4096\n");
    Notifications.Subscription first = kernel.keepOpen(List.of(file));
    Notifications.Subscription second = kernel.keepOpen(List.of(file));
    assertThat(kernel.read(file)).contains("4096");
    Files.writeString(file, "8\n");
    Files.delete(file);

    first.cancel();
    assertThat(kernel.read(file)).contains("8");
    second.cancel();
    assertThat(kernel.read(file)).isEmpty();
  }

  @Test
  void oneThatIsMissingEmptyOrLongReadsAsAnyOther() throws IOException {
    Path file = folder.resolve("cpu.stat");
    Notifications.Subscription kept = kernel.keepOpen(List.of(file));

    assertThat(kernel.read(file)).isEmpty();
    for (String text : List.of("", "x".repeat(2048), "x".repeat(5000), "x")) {
      Files.writeString(file, text);
      assertThat(kernel.read(file)).contains(text);
    }
    kept.cancel();
  }
}
