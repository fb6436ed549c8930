package org.stepfence.lab.site;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import org.stepfence.api.Argument;
import org.stepfence.api.JobScript;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;

/** Switches a job's GPUs to the compute mode that it asks for, and back when it is over. */
@SpankPlugin(name = "gpu-mode")
public final class GpuMode implements Plugin {
  enum Mode {
    SHARED,
    EXCLUSIVE
  }

  record Options(@Option(name = "gpu-mode", help = "The GPUs' compute mode") Optional<Mode> mode) {}

  record Arguments(@Argument(help = "The folder of the files gpu0, gpu1 and so on") Path devices) {}

  @Override
  public void jobProlog(JobScript hook) throws IOException {
    set(hook, hook.options(Options.class).mode().orElse(Mode.SHARED));
  }

  @Override
  public void jobEpilog(JobScript hook) throws IOException {
    set(hook, Mode.SHARED);
  }

  private static void set(JobScript hook, Mode mode) throws IOException {
    for (int gpu : hook.gpus().stream().toArray()) {
      Path device = hook.arguments(Arguments.class).devices().resolve("gpu" + gpu);
      Files.writeString(device, mode.name().toLowerCase(Locale.ROOT) + "\n");
    }
  }
}
