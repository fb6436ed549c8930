package org.stepfence.proctrack;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.config.Lines;
import org.stepfence.proctrack.kernel.FakeKernel;
import org.stepfence.proctrack.leftovers.SharedMemory;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.step.Machine;
import org.stepfence.proctrack.step.Sweeper;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.StepHost;

/** A node on a fake kernel, on which tests start steps as slurmstepd would. */
final class FakeNode {
  static final long MIB = 1 << 20;

  final FakeKernel kernel;
  final Machine machine;
  final Path folder;
  final List<Integer> removedSegments = new ArrayList<>();
  FenceBuiltIn builtIn;
  String config = "";

  /** If set, it stands in for the config. */
  BuiltIn.Configured configured;

  /** Whether Slurm's cgroup plugins place and limit the tasks first. */
  boolean slurmsTree;

  String slurmsJobPrefix = "job_";

  FakeNode(FakeKernel.Version version, Path folder) {
    this.kernel = new FakeKernel(version);
    this.folder = folder;
    this.machine =
        new Machine(
            kernel,
            folder.resolve("run"),
            folder.resolve("log/records.jsonl"),
            new SharedMemory(folder.resolve("shm"), removedSegments::add));
    this.builtIn = new FenceBuiltIn(machine);
  }

  BuiltInPlugin newPlugin(StepHost host) {
    try {
      return (configured != null ? configured : builtIn.configure(Lines.of(config)))
          .newPlugin(host);
    } catch (ConfigException e) {
      throw new AssertionError(e);
    }
  }

  FakeStep step(long job, long jobMem, int step, long stepMem) {
    return new FakeStep(this, job, jobMem, new StepId.Numbered(step), stepMem);
  }

  Optional<Long> limit(Path cgroup) {
    return machine.cgroups().memory().limit(cgroup).map(Size::mebibytes);
  }

  /** What is left of jobs, in the kernel and in our state. */
  List<Path> leftovers() {
    return Stream.concat(
            kernel.folders().stream().filter(path -> path.toString().contains("/uid_")),
            machine.store().jobs("node1").stream().map(JobFolder::folder))
        .toList();
  }

  Sweeper sweeper() {
    return new Sweeper(machine, Lines.rules(config));
  }

  void epilog(long job) {
    sweeper().clear(machine.store().job("node1", job), false);
  }

  /** Makes a cgroup's statistics show this much. */
  void use(Path cgroup, long programMib, long sharedMib, long cacheMib) {
    String format =
        kernel.isV2()
            ? "anon %d\nfile %d\nshmem %d"
            : "total_rss %d\ntotal_cache %d\ntotal_shmem %d";
    kernel.put(
        cgroup.resolve("memory.stat"),
        String.format(
            Locale.ROOT, format, programMib * MIB, (sharedMib + cacheMib) * MIB, sharedMib * MIB));
    String total = Long.toString((programMib + sharedMib + cacheMib) * MIB);
    kernel.put(cgroup.resolve(kernel.isV2() ? "memory.current" : "memory.usage_in_bytes"), total);
    kernel.put(cgroup.resolve(kernel.isV2() ? "memory.peak" : "memory.max_usage_in_bytes"), total);
  }

  /**
   * Kills a process as the kernel would for a cgroup's limit, or for the machine if that is null.
   */
  void oomKill(long pid, Path atLimit, boolean logged) {
    synchronized (kernel) {
      Path leaf = kernel.cgroupOf(pid, "memory");
      if (logged) {
        kernel.log("Memory cgroup stats for x:");
        kernel.log("anon " + 55 * MIB + "\\x0afile " + 203 * MIB + "\\x0ashmem " + 200 * MIB);
        kernel.log(
            "oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=x,mems_allowed=0,"
                + (atLimit == null ? "global_oom" : "oom_memcg=" + name(atLimit))
                + ",task_memcg="
                + name(leaf)
                + ",task=hog,pid="
                + pid
                + ",uid=1500");
      }
      if (kernel.isV2()) {
        for (Path cgroup = leaf; !cgroup.equals(FakeKernel.MOUNT); cgroup = cgroup.getParent()) {
          increment(cgroup.resolve("memory.events"), "oom_kill");
        }
        if (atLimit != null) {
          increment(atLimit.resolve("memory.events.local"), "oom");
        }
      } else {
        increment(leaf.resolve("memory.oom_control"), "oom_kill");
        if (atLimit != null) {
          Path hits = atLimit.resolve("memory.memsw.failcnt");
          kernel.put(hits, Long.toString(Long.parseLong(kernel.read(hits).orElse("0")) + 1));
        }
      }
      increment(Path.of("/proc/vmstat"), "oom_kill");
      kernel.exit(pid);
    }
  }

  private String name(Path cgroup) {
    return "/" + FakeKernel.MOUNT.resolve(kernel.isV2() ? "" : "memory").relativize(cgroup);
  }

  private void increment(Path file, String key) {
    kernel.put(file, key + " " + (kernel.field(file, key).orElse(0) + 1));
  }
}
