package org.stepfence.cli.check;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.cli.slurm.PluginVersion;
import org.stepfence.cli.slurm.Plugstack;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.cli.slurm.SlurmPaths;

class ShimCheckTest {
  @TempDir Path root;

  private Path plugin(String name, String version) throws Exception {
    Path file = Files.createDirectories(root.resolve("usr/lib/slurm")).resolve(name);
    Path source =
        Files.writeString(
            root.resolve("plugin.c"),
            "const char plugin_version_name[] = \"x\"; const unsigned plugin_version = "
                + version
                + ";");
    assertThat(
            new ProcessBuilder("cc", "-shared", "-s", "-o", file.toString(), source.toString())
                .start()
                .waitFor())
        .isZero();
    return file;
  }

  private Finding check() {
    Findings found = new Findings(Finding.Topic.SHIM);
    ShimCheck.run(found, SlurmFiles.read(SlurmPaths.find(root, Map.of())), Path.of("/home"));
    assertThat(found.all()).hasSize(1);
    return found.all().get(0);
  }

  @Test
  void theReleasesMustMatchButNotTheirPatchLevels() throws Exception {
    assertThat(check().severity()).isEqualTo(Finding.Severity.SKIPPED);
    plugin("auth_munge.so", "0x180b05");
    assertThat(check().message()).contains("there is no", "/home/bin/build-shim");
    plugin(Plugstack.SHIM, "0x160508");
    assertThat(check().severity()).isEqualTo(Finding.Severity.ERROR);
    assertThat(check().message()).contains("built for Slurm 22.05, but this is Slurm 24.11");
    plugin(Plugstack.SHIM, "0x180b01");
    assertThat(check().severity()).isNotEqualTo(Finding.Severity.ERROR);
  }

  @Test
  void aDamagedFileIsNoCrash() throws Exception {
    Path file = plugin(Plugstack.SHIM, "0x180b05");
    byte[] whole = Files.readAllBytes(file);
    Random random = new Random(1);
    Set<Boolean> readable = new HashSet<>();
    for (int i = 0; i < 500; i++) {
      byte[] bytes = Arrays.copyOf(whole, i % 5 == 0 ? random.nextInt(whole.length) : whole.length);
      for (int flips = 0; flips < 100 && bytes.length > 0; flips++) {
        bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      }
      readable.add(PluginVersion.read(Files.write(file, bytes)).isPresent());
    }
    assertThat(readable).contains(true, false);
  }
}
