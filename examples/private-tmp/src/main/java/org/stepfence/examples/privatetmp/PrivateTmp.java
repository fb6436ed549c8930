package org.stepfence.examples.privatetmp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.stepfence.api.Argument;
import org.stepfence.api.Hook;
import org.stepfence.api.JobScript;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.TaskInit;

/**
 * Gives each job its own /tmp and /dev/shm on each node. Its steps share them, and they go with the
 * job. Load it with {@code Plugin=private-tmp.jar}.
 */
@SpankPlugin(name = "private-tmp")
public final class PrivateTmp implements Plugin {
  record Arguments(
      @Argument(help = "Where the jobs' /tmp are kept", byDefault = "/tmp") Path tmp,
      @Argument(help = "Where the jobs' /dev/shm are kept", byDefault = "/dev/shm") Path shm,
      @Argument(help = "Slurm's squeue", byDefault = "/usr/bin/squeue") Path squeue) {}

  // An instance serves one step, whose tasks all get the same folders.
  private final Map<Path, Path> made = new HashMap<>();

  @Override
  public void taskInitPrivileged(TaskInit hook) throws IOException {
    Arguments places = hook.arguments(Arguments.class);
    // /dev/shm first, since its place may lie below the node's /tmp.
    hook.bindMount(folderIn(places.shm(), hook), Path.of("/dev/shm"));
    hook.bindMount(folderIn(places.tmp(), hook), Path.of("/tmp"));
  }

  private Path folderIn(Path place, TaskInit hook) throws IOException {
    Path folder = made.get(place);
    if (folder == null) {
      folder = JobFolders.in(place, hook.nodeName()).make(hook.job());
      made.put(place, folder);
    }
    return folder;
  }

  @Override
  public void jobEpilog(JobScript hook) throws IOException, InterruptedException {
    Arguments places = hook.arguments(Arguments.class);
    List<Path> over = new ArrayList<>();
    for (Path place : List.of(places.shm(), places.tmp())) {
      over.addAll(JobFolders.in(place, hook.nodeName()).of(List.of(hook.jobId())));
    }
    JobFolders.remove(over);
  }

  /** A node that crashed ran no epilog. */
  @Override
  public void slurmdInit(Hook hook) throws IOException, InterruptedException {
    Arguments places = hook.arguments(Arguments.class);
    List<Path> over = new ArrayList<>();
    for (Path place : List.of(places.shm(), places.tmp())) {
      for (JobFolders folders : JobFolders.allIn(place)) {
        // Listed before Slurm is asked, so that a job that starts meanwhile is not among them.
        List<Long> jobs = new ArrayList<>(folders.jobs());
        if (!jobs.isEmpty()) {
          jobs.removeAll(jobsOn(folders.node(), places.squeue()));
        }
        over.addAll(folders.of(jobs));
      }
    }
    JobFolders.remove(over);
  }

  private static List<Long> jobsOn(String node, Path squeue)
      throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(squeue.toString(), "--all", "-h", "-o%A", "--nodelist=" + node)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    String ids = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException("squeue failed, so old folders stay until slurmd next starts");
    }
    return ids.lines().map(Long::valueOf).toList();
  }
}
