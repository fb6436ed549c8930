package org.stepfence.proctrack.kernel;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.api.IdSet;
import org.stepfence.proctrack.cgroup.MemoryUse;

/** One cgroup of a {@link FakeKernel}, with the rules by which the kernel refuses a write. */
final class FakeCgroup {
  static final String V1_UNLIMITED = "9223372036854771712";

  final FakeCgroup parent;
  final String hierarchy;
  final Set<Long> processes = new TreeSet<>();
  final List<FakeCgroup> children = new ArrayList<>();
  final Set<String> enabled = new TreeSet<>();
  final Map<String, String> values = new HashMap<>();
  Set<String> rootControllers = new TreeSet<>(Set.of("cpuset", "memory", "pids"));

  /** The hierarchy is a v1 controller's name, or empty for v2. */
  FakeCgroup(FakeCgroup parent, String hierarchy) {
    this.parent = parent;
    this.hierarchy = hierarchy;
    if (parent == null && (isV2() || hierarchy.equals("cpuset"))) {
      values.put("cpuset.cpus", "0-7");
      values.put("cpuset.mems", "0");
    }
  }

  boolean isV2() {
    return hierarchy.isEmpty();
  }

  private Set<String> controllers() {
    return !isV2() ? Set.of(hierarchy) : parent == null ? rootControllers : parent.enabled;
  }

  boolean isFrozen() {
    return "1".equals(values.get("cgroup.freeze")) || "FROZEN".equals(values.get("freezer.state"));
  }

  Stream<FakeCgroup> subtree() {
    return Stream.concat(Stream.of(this), children.stream().flatMap(FakeCgroup::subtree));
  }

  Optional<String> read(String file) {
    String controller = file.contains(".") ? file.substring(0, file.indexOf('.')) : file;
    boolean isCore = controller.equals("cgroup") || (isV2() && file.equals("cpu.stat"));
    if (!isCore && !controllers().contains(controller)) {
      return Optional.empty();
    }
    if (file.equals("cgroup.procs")) {
      return Optional.of(processes.stream().map(String::valueOf).collect(Collectors.joining("\n")));
    }
    return Optional.ofNullable(
        values.containsKey(file) ? values.get(file) : isV2() ? v2Default(file) : v1Default(file));
  }

  private String v1Default(String file) {
    return switch (file) {
      case "memory.limit_in_bytes", "memory.memsw.limit_in_bytes" -> V1_UNLIMITED;
      case "memory.use_hierarchy" -> "1";
      case "memory.swappiness" -> "60";
      case "memory.usage_in_bytes", "memory.max_usage_in_bytes", "pids.current" -> "0";
      case "memory.stat" -> "total_cache 0\ntotal_rss 0\ntotal_shmem 0";
      case "memory.oom_control" -> "oom_kill_disable 0\nunder_oom 0\noom_kill 0";
      case "cpuset.cpus", "cpuset.mems" -> "";
      case "freezer.state" -> "THAWED";
      case "pids.max" -> "max";
      default -> null;
    };
  }

  private String v2Default(String file) {
    return switch (file) {
      case "cgroup.controllers" -> String.join(" ", controllers());
      case "cgroup.subtree_control" -> String.join(" ", enabled);
      case "cgroup.events" -> "frozen " + (isFrozen() ? 1 : 0);
      case "memory.max", "memory.high", "memory.swap.max", "pids.max" -> "max";
      case "cgroup.freeze", "memory.low", "memory.oom.group", "memory.current", "memory.peak" ->
          "0";
      case "pids.current" ->
          Long.toString(subtree().mapToLong(cgroup -> cgroup.processes.size()).sum());
      case "memory.stat" -> "anon 0\nfile 0\nshmem 0";
      case "memory.events", "memory.events.local" -> "oom 0\noom_kill 0";
      case "cgroup.kill", "cpuset.cpus", "cpuset.mems" -> "";
      case "cpuset.cpus.effective" -> effective("cpuset.cpus").toString();
      case "cpuset.mems.effective" -> effective("cpuset.mems").toString();
      default -> null;
    };
  }

  private IdSet ids(String file) {
    return IdSet.parse(values.getOrDefault(file, ""));
  }

  private IdSet effective(String file) {
    if (parent == null) {
      return ids(file);
    }
    IdSet granted = parent.effective(file).intersection(ids(file));
    return granted.isEmpty() ? parent.effective(file) : granted;
  }

  void requireAttachable() {
    require(parent == null || !enabled.contains("memory"), "Device or resource busy");
    require(
        !hierarchy.equals("cpuset")
            || (!ids("cpuset.cpus").isEmpty() && !ids("cpuset.mems").isEmpty()),
        "No space left on device");
  }

  void write(String file, String value) {
    require(read(file).isPresent(), "No such file or directory");
    switch (file) {
      case "cgroup.subtree_control" -> enable(value);
      case "memory.limit_in_bytes" -> {
        require(
            bytes(value) <= bytes(read("memory.memsw.limit_in_bytes").orElseThrow()),
            "Invalid argument");
        require(
            bytes(value) >= MemoryUse.parse(read("memory.stat").orElseThrow()).orElseThrow().held(),
            "Device or resource busy");
        values.put(file, Long.toString(bytes(value)));
      }
      case "memory.memsw.limit_in_bytes" -> {
        require(
            bytes(value) >= bytes(read("memory.limit_in_bytes").orElseThrow()), "Invalid argument");
        values.put(file, Long.toString(bytes(value)));
      }
      case "memory.max", "memory.swap.max" ->
          values.put(file, value.equals("max") ? value : Long.toString(bytes(value)));
      case "cpuset.cpus", "cpuset.mems" -> {
        IdSet ids = IdSet.parse(value);
        require(isV2() || parent.ids(file).containsAll(ids), "Permission denied");
        require(
            isV2() || children.stream().allMatch(child -> ids.containsAll(child.ids(file))),
            "Device or resource busy");
        values.put(file, ids.toString());
      }
      default -> values.put(file, value);
    }
  }

  private void enable(String changes) {
    List<String> names =
        Stream.of(changes.split(" ", -1)).map(change -> change.substring(1)).toList();
    require(controllers().containsAll(names), "No such file or directory");
    require(
        parent == null || processes.isEmpty() || !names.contains("memory"),
        "Device or resource busy");
    enabled.addAll(names);
  }

  private static long bytes(String value) {
    return Long.parseLong(value.equals("-1") ? V1_UNLIMITED : value) / 4096 * 4096;
  }

  static void require(boolean allowed, String error) {
    if (!allowed) {
      throw new KernelException("do that to a fake cgroup", error);
    }
  }
}
