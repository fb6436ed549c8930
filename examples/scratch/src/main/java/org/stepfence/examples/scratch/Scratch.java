package org.stepfence.examples.scratch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import org.stepfence.api.Argument;
import org.stepfence.api.Hook;
import org.stepfence.api.JobScript;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepSetup;

/**
 * Gives each job a private folder, named in {@code $SCRATCH}, and removes it when the job is over.
 * Load it with {@code Plugin=scratch.jar root=/local/scratch}, on a disk of the node's own.
 */
@SpankPlugin(name = "scratch")
public final class Scratch implements Plugin {
  record Arguments(@Argument(help = "A folder that only root can write") Path root) {}

  @Override
  public void jobProlog(JobScript hook) throws IOException, InterruptedException {
    requireOwn(hook.arguments(Arguments.class).root());
    Path folder = folder(hook, hook.jobId());
    remove(folder); // A node that crashed ran no epilog, and job ids come round again.
    Files.createDirectory(
        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    Files.setAttribute(folder, "unix:gid", (int) hook.gid());
    Files.setAttribute(folder, "unix:uid", (int) hook.uid());
  }

  @Override
  public void initPostOpt(StepSetup hook) {
    hook.environment().set("SCRATCH", folder(hook, hook.job().id()).toString());
  }

  @Override
  public void jobEpilog(JobScript hook) throws IOException, InterruptedException {
    requireOwn(hook.arguments(Arguments.class).root());
    remove(folder(hook, hook.jobId()));
  }

  private static Path folder(Hook hook, long jobId) {
    return hook.arguments(Arguments.class).root().resolve(Long.toString(jobId));
  }

  /** Whoever could write here could put a link in a job's place, for root to follow. */
  private static void requireOwn(Path root) throws IOException {
    if (!Files.isDirectory(root)) {
      throw new NodeFault("the scratch folder " + root + " does not exist; create or mount it");
    }
    PosixFileAttributes stat = Files.readAttributes(root, PosixFileAttributes.class);
    if (!stat.owner().equals(Files.getOwner(Path.of("/proc/self")))
        || stat.permissions().contains(PosixFilePermission.GROUP_WRITE)
        || stat.permissions().contains(PosixFilePermission.OTHERS_WRITE)) {
      throw new NodeFault("others can write to " + root + "; chown it to root and chmod go-w");
    }
  }

  /**
   * Files.walk goes by path, so a user could swap a folder for a link under it. rm goes by open
   * descriptors, follows no link, and copes with any depth and any name.
   */
  private static void remove(Path folder) throws IOException, InterruptedException {
    Process rm =
        new ProcessBuilder("/bin/rm", "-rf", "--one-file-system", "--", folder.toString())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    if (rm.waitFor() != 0) {
      throw new IOException("cannot remove all of " + folder + "; look for a mount below it");
    }
  }
}
