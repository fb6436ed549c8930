package org.stepfence.proctrack.leftovers;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.proctrack.kernel.FakeKernel;

class SharedInventoryTest {
  private static final long SECOND = 1_000_000_000;

  @TempDir Path shm;
  private long now;
  private int walks;
  private final SharedInventory shared = new SharedInventory(() -> now);

  private Inventory ask() {
    return shared.get(
        () -> {
          walks++;
          now += SECOND;
          return new Inventory(new FakeKernel(FakeKernel.Version.V2), shm, Instant.EPOCH, 20_000);
        });
  }

  @Test
  void aWalkThroughManyFilesServesTwentyTimesAsLongAsItTook() throws IOException {
    for (int i = 0; i < 1001; i++) {
      Files.createFile(shm.resolve("f" + i));
    }
    Inventory first = ask();

    now += 20 * SECOND - 1;
    assertThat(ask()).isSameAs(first);
    now += 1;
    assertThat(ask()).isNotSameAs(first);
    assertThat(walks).isEqualTo(2);
  }

  @Test
  void aFewFilesAreCountedAfresh() throws IOException {
    long uid = (Integer) Files.getAttribute(shm, "unix:uid");
    assertThat(ask().owned(uid)).isZero();

    Files.write(shm.resolve("new"), new byte[1 << 20]);

    assertThat(ask().owned(uid)).isPositive();
  }
}
