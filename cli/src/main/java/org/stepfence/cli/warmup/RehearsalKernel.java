package org.stepfence.cli.warmup;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Kernel.Descriptor;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Notifications;

/** A cgroup v2 tree that takes any write and forgets it. */
record RehearsalKernel(boolean slurmsTree) implements Kernel {
  private static final String SLURMS_TASK =
      "0::/system.slice/slurmstepd.scope/job_1/step_0/user/task_";

  @Override
  public Optional<String> read(Path file) {
    String name = String.valueOf(file.getFileName());
    return switch (name) {
      case "mountinfo" -> Optional.of("1 1 0:1 / /rehearsal rw - cgroup2 cgroup2 rw");
      case "cgroup" -> Optional.of(slurmsTree ? SLURMS_TASK + file.getName(1) : "0::/slurmd");
      case "memory.max" ->
          Optional.of(file.toString().contains("/job_") && slurmsTree ? "1073741824" : "max");
      case "cpuset.cpus", "cpuset.cpus.effective" -> Optional.of("0-3");
      case "cgroup.controllers", "cgroup.subtree_control" -> Optional.of("cpuset memory pids");
      case "memory.stat" -> Optional.of("anon 0\nfile 0\nshmem 0");
      case "memory.peak", "memory.current" -> Optional.of("0");
      case "cpu.stat" -> Optional.of("usage_usec 0");
      case "memory.pressure" -> Optional.of("some total=0");
      case "meminfo" -> Optional.of("MemTotal: 1048576 kB");
      case "stat" -> Optional.of("1 (task) S" + " 0".repeat(20));
      default -> Optional.empty();
    };
  }

  @Override
  public void write(Path file, String value) {}

  @Override
  public boolean exists(Path path) {
    return path.startsWith("/rehearsal");
  }

  @Override
  public void mkdir(Path dir) {}

  @Override
  public boolean rmdir(Path dir) {
    return true;
  }

  @Override
  public List<Path> children(Path dir) {
    return List.of();
  }

  @Override
  public Set<Long> signal(Supplier<Set<Long>> list, int signal) {
    return Set.of();
  }

  @Override
  public List<Descriptor> descriptors(long pid) {
    return List.of();
  }

  @Override
  public void drainLog(Consumer<String> records) {}

  @Override
  public Notifications notifications() {
    throw new KernelException("subscribe", "this kernel sends no notifications");
  }
}
