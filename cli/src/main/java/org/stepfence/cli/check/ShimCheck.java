package org.stepfence.cli.check;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.stepfence.bridge.config.Trust;
import org.stepfence.cli.slurm.PluginVersion;
import org.stepfence.cli.slurm.Plugstack;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.spi.Text;

/** Whether Slurm finds the shim, and will load it: their releases must match. */
final class ShimCheck {
  private ShimCheck() {}

  static void run(Findings found, SlurmFiles slurm, Path home) {
    String name = slurm.plugstack().entry().map(Plugstack.Entry::shim).orElse(Plugstack.SHIM);
    String rebuild = "install the package for this Slurm, or run " + home.resolve("bin/build-shim");
    List<Path> places =
        name.startsWith("/")
            ? List.of(Path.of(name))
            : slurm.pluginFolders().stream().map(folder -> folder.resolve(name)).toList();
    Optional<Path> shim = places.stream().filter(Files::exists).findFirst();
    if (places.isEmpty()) {
      found.skipped("found no plugin folder of Slurm's; put slurmd on PATH");
    } else if (shim.isEmpty()) {
      found.error(
          "there is no "
              + String.join(" or ", places.stream().map(Path::toString).toList())
              + "; "
              + rebuild);
    } else {
      try {
        compare(found, shim.get(), slurm, rebuild);
      } catch (IOException e) {
        found.error(
            "cannot read "
                + shim.get()
                + " or Slurm's plugins: "
                + Text.reason(e)
                + "; srun loads them, so let every user read them");
      }
    }
  }

  private static void compare(Findings found, Path shim, SlurmFiles slurm, String rebuild)
      throws IOException {
    Optional<PluginVersion> ours = PluginVersion.read(shim);
    if (ours.isEmpty()) {
      found.error(shim + " is damaged, or no Slurm plugin; " + rebuild);
      return;
    }
    String built = shim + " is built for Slurm " + ours.get();
    Optional<PluginVersion> slurms = slurm.release();
    if (slurms.isEmpty()) {
      found.skipped(
          built
              + ", but none of Slurm's own plugins was found to compare it with; put slurmd on PATH");
    } else if (!ours.equals(slurms)) {
      found.error(built + ", but this is Slurm " + slurms.get() + "; " + rebuild);
    } else if (Trust.ROOT.objection(shim).isPresent()) {
      found.warning(
          "others than root can replace "
              + shim
              + ", which root runs; give it and its folders to root (chown root, chmod go-w)");
    } else {
      found.ok(built);
    }
  }
}
