package org.stepfence.lab.site;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.nio.file.Files;
import java.nio.file.Path;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.TaskHook;

/** Notes each task that it sees, in its only hook, and stays there until the note is removed. */
@SpankPlugin(name = "staller")
public final class Staller implements Plugin {
  @Override
  public void taskPostFork(TaskHook hook) throws Exception {
    Path note = Files.writeString(Path.of("/lab/stalled"), hook.task() + "\n", CREATE, APPEND);
    while (Files.exists(note)) {
      Thread.sleep(100);
    }
  }
}
