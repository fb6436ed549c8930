package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.SharingRecord;
import org.stepfence.accounting.UseRecord;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.job.Job;

/** What the detectors report: processes of one cgroup were killed for memory. */
sealed interface Kill {
  Path cgroup();

  /** The kernel may have logged fewer reports than it counted kills. */
  record ByKernel(Path cgroup, long count, List<OomReport> reports) implements Kill {}

  /**
   * A kill of ours, at a limit that the kernel does not hold alone. It reaches the step as a file
   * in its job's state folder, since another JVM may host the step, and since the service may die
   * before it has told.
   *
   * @param bytes what the process held
   * @param held what was held under the limit, of which {@code use} has the parts
   */
  record ByService(
      Path cgroup,
      long pid,
      String process,
      long bytes,
      LimitRecord limit,
      long held,
      UseRecord use,
      @Nullable SharingRecord sharing)
      implements Kill {
    private static String prefix(StepId step) {
      return "kill_" + step + "_";
    }

    private String name(StepId step) {
      return prefix(step) + pid;
    }

    void save(Job job, StepId step) {
      job.save(name(step), this);
    }

    void delete(Job job, StepId step) {
      job.delete(name(step));
    }

    /** Those that the step has yet to be told. */
    static List<ByService> saved(Job job, StepId step) {
      return job.names(prefix(step)).stream()
          .flatMap(name -> job.read(name, ByService.class).stream())
          .toList();
    }
  }
}
