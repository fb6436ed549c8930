package org.stepfence.proctrack;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.JobId;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.config.Lines;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.job.Stores;
import org.stepfence.proctrack.kernel.FakeKernel;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.launch.Sweeper;
import org.stepfence.proctrack.leftovers.Leftovers.SharedMemory;
import org.stepfence.proctrack.retry.FakeOutputs;
import org.stepfence.proctrack.retry.FakeRequeuer;
import org.stepfence.proctrack.retry.Retries;
import org.stepfence.proctrack.supervise.Supervisor;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.StepHost;

/** A node on a fake kernel, on which tests start steps as slurmstepd would. */
final class FakeNode {
  static final long MIB = 1 << 20;

  private record Held(Path cgroup, long programMib, long sharedMib) {}

  final FakeKernel kernel;

  /** What a command sees, which is not one of the JVMs that host steps. */
  final Node command;

  final Store store;
  final Cgroups cgroups;
  final Path folder;
  final FakeRequeuer requeuer = new FakeRequeuer();
  final FakeOutputs outputs = new FakeOutputs();
  final FakeAccounting accounting = new FakeAccounting();
  final List<Integer> removedSegments = new ArrayList<>();
  private final List<Supervisor> jvms = new ArrayList<>();
  private final Map<Long, Held> held = new HashMap<>();
  private volatile Instant now = Instant.parse("2026-01-01T00:00:00Z");
  Node jvm;
  Supervisor supervisor;
  FenceBuiltIn builtIn;
  Retries retries;
  String config = "";

  /** If set, it stands in for the config. */
  BuiltIn.Configured configured;

  /** Whether Slurm's cgroup plugins place and limit the tasks first. */
  boolean slurmsTree;

  String slurmsJobPrefix = "job_";

  FakeNode(FakeKernel.Version version, Path folder) {
    this.kernel = new FakeKernel(version);
    this.folder = folder;
    this.store = new Store(folder.resolve("run"), folder.resolve("log/records.jsonl"));
    this.command = nodeOf(store);
    this.cgroups = command.cgroups;

    startAnotherJvm();
    // The first JVM holds the jobs in memory as the service does, and the others read the files.
    jvm.store.holdInMemory();
  }

  private Node nodeOf(Store own) {
    return new Node(
        kernel,
        own,
        new SharedMemory(folder.resolve("shm"), removedSegments::add),
        ids -> ids,
        accounting,
        requeuer.retries(own, new Proc(kernel), outputs, () -> now),
        uid -> Optional.empty());
  }

  /** Steps that start or resume from now on are the new JVM's. */
  Supervisor startAnotherJvm() {
    jvm = nodeOf(Stores.ofAnotherProcess(store));
    return host(
        Supervisor.byHand(jvm.store, jvm.cgroups, jvm.leftovers, jvm.accounting(), () -> now));
  }

  /** Close it at the test's end. */
  Supervisor startJvmOnThreads() {
    jvm = nodeOf(Stores.ofAnotherProcess(store));
    return host(Supervisor.onThreads(jvm.store, jvm.cgroups, jvm.leftovers, jvm.accounting()));
  }

  private Supervisor host(Supervisor next) {
    supervisor = next;
    retries = jvm.retries;
    builtIn = new FenceBuiltIn(jvm, next);
    jvms.add(next);
    return next;
  }

  void endJvms() {
    jvms.clear();
  }

  /** Lets this much time pass for every JVM's supervisor, and none for the test. */
  void pass(Duration time) {
    Instant end = now.plus(time);
    while (true) {
      Duration pause = Duration.between(now, end);
      for (Supervisor each : jvms) {
        pause = Collections.min(List.of(pause, each.pass(Duration.ZERO)));
        if (held.keySet().stream()
            .anyMatch(pid -> !kernel.isAlive(pid) && held.get(pid).programMib() > 0)) {
          recount();
        }
      }
      if (!now.isBefore(end)) {
        return;
      }
      now = now.plus(pause);
    }
  }

  /** Makes a process hold memory, in all cgroups above it. Its shared memory outlives it. */
  void hold(long pid, long programMib, long sharedMib) {
    if (kernel.isAlive(pid)) {
      held.put(pid, new Held(kernel.cgroupOf(pid, "memory"), programMib, sharedMib));
      kernel.setResident(pid, programMib);
      recount();
    }
  }

  private void recount() {
    held.replaceAll(
        (pid, was) -> kernel.isAlive(pid) ? was : new Held(was.cgroup(), 0, was.sharedMib()));
    Map<Path, long[]> sums = new HashMap<>();
    for (Held one : held.values()) {
      for (Path cgroup = one.cgroup();
          !cgroup.equals(FakeKernel.MOUNT);
          cgroup = cgroup.getParent()) {
        long[] sum = sums.computeIfAbsent(cgroup, key -> new long[2]);
        sum[0] += one.programMib();
        sum[1] += one.sharedMib();
      }
    }
    sums.forEach(
        (cgroup, sum) -> {
          use(cgroup, sum[0], sum[1], 0);
          if (cgroups
              .memory()
              .high(cgroup)
              .filter(high -> high.mebibytes() < sum[0] + sum[1])
              .isPresent()) {
            increment(cgroup.resolve("memory.events.local"), "high");
          }
        });
  }

  BuiltInPlugin newPlugin(StepHost host) {
    try {
      return (configured != null ? configured : builtIn.configure(Lines.of(config)))
          .newPlugin(host);
    } catch (ConfigException e) {
      throw new AssertionError(e);
    }
  }

  List<Entry> records(long job) {
    List<Entry> entries = new ArrayList<>();
    try {
      store.records().readJob(JobId.of(job), (entry, line) -> entries.add(entry));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return entries;
  }

  FakeStep step(long job, long jobMem, int step, long stepMem) {
    return new FakeStep(this, job, jobMem, new StepId.Numbered(step), stepMem);
  }

  Optional<Long> limit(Path cgroup) {
    return cgroups.memory().limit(cgroup).map(Size::mebibytes);
  }

  /** What is left of jobs, in the kernel and in our state. */
  List<Path> leftovers() {
    return Stream.concat(
            kernel.folders().stream().filter(path -> path.toString().contains("/uid_")),
            store.jobs("node1").stream().map(job -> job.file("")))
        .toList();
  }

  Sweeper sweeper() {
    return command.sweeper(Lines.rules(config));
  }

  void epilog(long job) {
    sweeper().clear(store.job("node1", job), false);
  }

  /** Makes a cgroup's statistics show this much. */
  void use(Path cgroup, long programMib, long sharedMib, long cacheMib) {
    String format =
        kernel.isV2()
            ? "anon %d\nfile %d\nshmem %d\ninactive_file " + cacheMib * MIB
            : "total_rss %d\ntotal_cache %d\ntotal_shmem %d";
    kernel.put(
        cgroup.resolve("memory.stat"),
        String.format(
            Locale.ROOT, format, programMib * MIB, (sharedMib + cacheMib) * MIB, sharedMib * MIB));
    long total = (programMib + sharedMib + cacheMib) * MIB;
    kernel.put(
        cgroup.resolve(kernel.isV2() ? "memory.current" : "memory.usage_in_bytes"),
        Long.toString(total));
    Path peak = cgroup.resolve(kernel.isV2() ? "memory.peak" : "memory.max_usage_in_bytes");
    long before = kernel.read(peak).map(Long::parseLong).orElse(0L);
    kernel.put(peak, Long.toString(Math.max(before, total)));
  }

  /**
   * Kills a process as the kernel would for a cgroup's limit, or for the machine if that is null.
   */
  void oomKill(long pid, Path atLimit, boolean logged) {
    synchronized (kernel) {
      Path leaf = kernel.cgroupOf(pid, "memory");
      if (logged) {
        logKill(pid, atLimit);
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

  /** The kernel's account of a kill, which it gives before it counts the kill. */
  void logKill(long pid, Path atLimit) {
    kernel.log("Memory cgroup stats for x:");
    kernel.log("anon " + 55 * MIB + "\\x0afile " + 203 * MIB + "\\x0ashmem " + 200 * MIB);
    kernel.log(
        "oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=x,mems_allowed=0,"
            + (atLimit == null ? "global_oom" : "oom_memcg=" + name(atLimit))
            + ",task_memcg="
            + name(kernel.cgroupOf(pid, "memory"))
            + ",task=hog,pid="
            + pid
            + ",uid=1500");
  }

  private String name(Path cgroup) {
    return "/" + FakeKernel.MOUNT.resolve(kernel.isV2() ? "" : "memory").relativize(cgroup);
  }

  private void increment(Path file, String key) {
    kernel.put(file, key + " " + (kernel.field(file, key).orElse(0) + 1));
  }
}
