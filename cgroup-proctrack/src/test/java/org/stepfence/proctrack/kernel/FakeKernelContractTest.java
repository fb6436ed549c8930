package org.stepfence.proctrack.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The lab runs the same files on real kernels. */
class FakeKernelContractTest {
  @ParameterizedTest
  @EnumSource
  void theFakeKeepsTheKernelsRules(FakeKernel.Version version) throws IOException {
    FakeKernel kernel = new FakeKernel(version);
    long pid = kernel.spawn();
    List<String> lines =
        Files.readAllLines(
            Path.of(
                "src/test/resources/contract", version.name().toLowerCase(Locale.ROOT) + ".txt"));
    assertThat(lines).hasSizeGreaterThan(20);
    for (String line : lines) {
      if (!line.startsWith("#")) {
        String operation = line.replaceFirst("^! ", "").replace("PID", Long.toString(pid));
        assertThat(succeeds(kernel, pid, (operation + "  ").split(" ", 3)))
            .as(line)
            .isEqualTo(!line.startsWith("!"));
      }
    }
  }

  private static boolean succeeds(FakeKernel kernel, long pid, String[] words) {
    Path path = FakeKernel.MOUNT.resolve(words[1]);
    try {
      switch (words[0]) {
        case "mkdir" -> kernel.mkdir(path);
        case "write" -> kernel.write(path, words[2].strip());
        case "kill" -> kernel.signal(() -> Set.of(pid), Kernel.SIGKILL);
        case "rmdir" -> {
          return kernel.rmdir(path);
        }
        default -> {
          return kernel.read(path).equals(Optional.of(words[2].strip()));
        }
      }
      return true;
    } catch (KernelException e) {
      return false;
    }
  }
}
