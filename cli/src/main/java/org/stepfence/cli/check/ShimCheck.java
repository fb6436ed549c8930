package org.stepfence.cli.check;

import static org.stepfence.cli.check.Finding.Topic.SHIM;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.stepfence.bridge.config.Trust;
import org.stepfence.cli.slurm.PluginVersion;
import org.stepfence.cli.slurm.Plugstack;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.spi.Text;

/** Whether Slurm finds the shim, and will load it: their releases must match. */
final class ShimCheck {
  private ShimCheck() {}

  static Finding of(SlurmFiles slurm, Path home) {
    String name = slurm.entry().map(Plugstack.Entry::shim).orElse(Plugstack.SHIM);
    List<Path> folders = slurm.pluginFolders();
    String rebuild = "install the package for this Slurm, or run " + home.resolve("bin/build-shim");
    if (folders.isEmpty() && !name.startsWith("/")) {
      return SHIM.skipped("found no plugin folder of Slurm's; put slurmd on PATH");
    }
    List<Path> places =
        name.startsWith("/")
            ? List.of(Path.of(name))
            : folders.stream().map(folder -> folder.resolve(name)).toList();
    Optional<Path> shim = places.stream().filter(Files::exists).findFirst();
    if (shim.isEmpty()) {
      return SHIM.error(
          "there is no "
              + places.stream().map(Path::toString).collect(Collectors.joining(" or "))
              + "; "
              + rebuild);
    }
    try {
      return compare(shim.get(), slurm.stockPlugin(), rebuild);
    } catch (IOException e) {
      return SHIM.error(
          "cannot read "
              + shim.get()
              + " or Slurm's plugins: "
              + Text.reason(e)
              + "; srun loads them, so let every user read them");
    }
  }

  private static Finding compare(Path shim, Optional<Path> stock, String rebuild)
      throws IOException {
    Optional<PluginVersion> ours = PluginVersion.read(shim);
    if (ours.isEmpty()) {
      return SHIM.error(shim + " is damaged, or no Slurm plugin; " + rebuild);
    }
    String built = shim + " is built for Slurm " + ours.get();
    Optional<PluginVersion> slurms =
        stock.isEmpty() ? Optional.empty() : PluginVersion.read(stock.get());
    if (slurms.isEmpty()) {
      return SHIM.skipped(
          built
              + ", but none of Slurm's own plugins was found to compare it with; put slurmd on PATH");
    }
    if (!ours.equals(slurms)) {
      return SHIM.error(built + ", but this is Slurm " + slurms.get() + "; " + rebuild);
    }
    return Trust.ROOT.objection(shim).isPresent()
        ? SHIM.warning(
            "others than root can replace "
                + shim
                + ", which root runs; give it and its folders to root (chown root, chmod go-w)")
        : SHIM.ok(built);
  }
}
