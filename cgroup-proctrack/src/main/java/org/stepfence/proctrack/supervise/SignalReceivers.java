package org.stepfence.proctrack.supervise;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.ProcessStatus;

/**
 * Who gets {@code --fence-signal}. In a task where some process has a handler, only such processes
 * do, since the others would die of it and leave nothing to save.
 */
final class SignalReceivers {
  private static final long NO_TASK = 0;

  private SignalReceivers() {}

  static Set<Long> in(FencedStep step, int signal) {
    Cgroups cgroups = step.cgroups();
    List<ProcessStatus> all = cgroups.proc().statuses(cgroups.processes(step.tracked()));
    Map<Long, Long> parents = new HashMap<>();
    all.forEach(process -> parents.put(process.pid(), process.parent()));
    Map<Long, Long> tasks = new HashMap<>();
    for (Task task : step.tasks()) {
      tasks.put(task.pid(), task.pid());
      if (step.memory().isAlone(task.localId())) {
        cgroups.processes(step.taskCgroup(task)).forEach(pid -> tasks.put(pid, task.pid()));
      }
    }
    Set<Long> receivers = new HashSet<>();
    for (List<ProcessStatus> ofTask :
        all.stream()
            .collect(Collectors.groupingBy(process -> taskOf(process.pid(), tasks, parents)))
            .values()) {
      List<ProcessStatus> ready = ofTask.stream().filter(one -> one.hasHandlerFor(signal)).toList();
      (ready.isEmpty() ? ofTask : ready).forEach(process -> receivers.add(process.pid()));
    }
    return receivers;
  }

  // Tasks that share a cgroup can be told apart only by descent.
  private static long taskOf(long process, Map<Long, Long> tasks, Map<Long, Long> parents) {
    long pid = process;
    for (int i = 0; i < parents.size() && !tasks.containsKey(pid) && pid != NO_TASK; i++) {
      pid = parents.getOrDefault(pid, NO_TASK);
    }
    return tasks.getOrDefault(pid, NO_TASK);
  }
}
