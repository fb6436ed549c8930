package org.stepfence.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * The limits around one process, as the kernel's files had them when {@code lab-cgroups} read them.
 * Memory is in MiB.
 */
public final class Fence {
  public static final long UNLIMITED = Long.MAX_VALUE;

  private final Map<String, Map<Path, String>> values = new HashMap<>();

  public Fence(String listing) {
    for (String line : listing.lines().toList()) {
      String[] words = line.split(" ", -1);
      if (words.length == 3 && words[1].startsWith("/sys/fs/cgroup/")) {
        values.computeIfAbsent(words[0], k -> new HashMap<>()).put(Path.of(words[1]), words[2]);
      }
    }
  }

  /** The process's own memory cgroup. */
  public Path folder() {
    return leaf("memory");
  }

  public Path jobFolder() {
    return step("memory").getParent();
  }

  public long jobMemory() {
    return memoryOf(jobFolder());
  }

  public long stepMemory() {
    return memoryOf(limitedStep("memory"));
  }

  /** What a program sees that reads only its own cgroup. */
  public long taskMemory() {
    return memoryOf(folder());
  }

  public long memoryOf(Path folder) {
    String bytes = value("memory", folder);
    return bytes.equals("max") ? UNLIMITED : Long.parseLong(bytes) >> 20;
  }

  public Set<Integer> jobCpus() {
    return cpus(value("cpus", step("cpus").getParent()));
  }

  public Set<Integer> stepCpus() {
    return cpus(value("cpus", limitedStep("cpus")));
  }

  public String memoryNodes() {
    return value("mems", leaf("mems"));
  }

  /** Reads a list such as {@code 0-1,4}. */
  public static Set<Integer> cpus(String list) {
    Set<Integer> cpus = new TreeSet<>();
    for (String range : list.split(",", -1)) {
      int[] ends = Arrays.stream(range.split("-", -1)).mapToInt(Integer::parseInt).toArray();
      IntStream.rangeClosed(ends[0], ends[ends.length - 1]).forEach(cpus::add);
    }
    return cpus;
  }

  private String value(String kind, Path folder) {
    assertThat(values.get(kind)).containsKey(folder);
    return values.get(kind).get(folder);
  }

  private Path leaf(String kind) {
    assertThat(values).containsKey(kind);
    return values.get(kind).keySet().stream().max(Path::compareTo).orElseThrow();
  }

  private Path step(String kind) {
    for (Path folder = leaf(kind); folder.getNameCount() > 0; folder = folder.getParent()) {
      if (folder.getFileName().toString().startsWith("step_")) {
        return folder;
      }
    }
    throw new AssertionError("the process is in no step's cgroup, but in " + leaf(kind));
  }

  // Slurm's v2 tree keeps slurmstepd beside the tasks, so the step's limits are one level down.
  private Path limitedStep(String kind) {
    Path user = step(kind).resolve("user");
    return values.get(kind).containsKey(user) ? user : step(kind);
  }
}
