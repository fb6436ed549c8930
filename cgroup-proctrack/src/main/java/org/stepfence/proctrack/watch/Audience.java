package org.stepfence.proctrack.watch;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.stepfence.api.RunningStep;
import org.stepfence.api.Task;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.report.KillRecord;
import org.stepfence.proctrack.report.LimitRecord;
import org.stepfence.spi.KillNotice;
import org.stepfence.spi.StepHost;

/** Those who hear of a step: its user, slurmd's log and the site's plugins. */
public record Audience(RunningStep running, StepHost host) {
  /** Slurm writes what the user is told to slurmd's log as well. */
  void tell(List<String> lines) {
    if (!lines.isEmpty()) {
      running.tell(String.join("\n", lines));
    }
  }

  void notifyPlugins(KillRecord kill, List<Task> tasks) {
    Optional<Limit> limit = Optional.ofNullable(kill.limit()).map(LimitRecord::toLimit);
    host.memoryKill(
        new KillNotice(
            1,
            tasks.stream().filter(task -> Objects.equals(task.globalId(), kill.rank())).findFirst(),
            Optional.ofNullable(kill.process()),
            limit.map(Limit::kind),
            limit.map(Limit::size)));
  }
}
