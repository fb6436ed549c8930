package org.stepfence.proctrack.retry;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What the partitions can give a job. With Slurm's default of {@code EnforcePartLimits=NO}, sbatch
 * takes a job that its partition will never start, so a trial does not tell.
 *
 * @param requeueDelay how long Slurm keeps a requeued job from starting
 */
record ClusterLimits(Duration requeueDelay, Map<String, Partition> partitions) {
  private static final long DEFAULT_CRED_EXPIRE = 120;

  /** Nodes of one size. */
  record Nodes(long mebibytes, long cpus) {}

  /**
   * {@code MaxMemPerCPU} or {@code MaxMemPerNode}, which exclude each other.
   *
   * @param owner the partition or the cluster, in words
   */
  record MaxMem(String owner, boolean perCpu, long mebibytes) {
    @Override
    public String toString() {
      return owner + " has MaxMemPer" + (perCpu ? "CPU=" : "Node=") + mebibytes;
    }
  }

  /** {@code qos} is empty if it has none. */
  record Partition(String name, String qos, Optional<MaxMem> max, List<Nodes> nodes) {
    Optional<String> objection(Need need) {
      if (max.isPresent() && !max.get().perCpu() && need.perNode() > max.get().mebibytes()) {
        return Optional.of(max.get().toString());
      }
      if (nodes.isEmpty()) {
        return Optional.empty();
      }
      List<Nodes> large = nodes.stream().filter(kind -> kind.mebibytes() >= need.whole()).toList();
      if (large.isEmpty()) {
        long largest = nodes.stream().mapToLong(Nodes::mebibytes).max().orElseThrow();
        return Optional.of("the largest node of partition " + name + " has " + largest + "M");
      }
      // Slurm adds CPUs until their memory is enough.
      return max.filter(MaxMem::perCpu)
          .filter(
              most -> large.stream().allMatch(it -> it.cpus() * most.mebibytes() < need.whole()))
          .map(most -> most + ", and no node with enough CPUs");
    }
  }

  /**
   * A job's memory, in MiB.
   *
   * @param perNode if it has as many nodes as now
   * @param whole the part that cannot spread over more nodes
   */
  record Need(long perNode, long whole) {}

  /** Why none of these partitions could give a job this much, if that is certain. */
  Optional<String> objection(Collection<String> names, Need need) {
    List<Optional<String>> each =
        names.stream().map(name -> partition(name).flatMap(it -> it.objection(need))).toList();
    return each.isEmpty() || each.contains(Optional.<String>empty())
        ? Optional.empty()
        : Optional.of(
            String.join("; ", each.stream().flatMap(Optional::stream).distinct().toList()));
  }

  /** Whether Slurm may turn a request per CPU into a smaller one for more CPUs. */
  boolean dividesIn(List<String> names) {
    return names.stream()
        .anyMatch(
            name -> partition(name).flatMap(Partition::max).filter(MaxMem::perCpu).isPresent());
  }

  /** Whether the same limits of accounting hold in all these partitions. */
  boolean haveOneQos(List<String> names) {
    List<Optional<String>> qos =
        names.stream().map(name -> partition(name).map(Partition::qos)).distinct().toList();
    return qos.size() == 1 && qos.get(0).isPresent();
  }

  Optional<Partition> partition(String name) {
    return Optional.ofNullable(partitions.get(name));
  }

  /** From scontrol's config and partitions, and sinfo's lines of partition, memory and CPUs. */
  static ClusterLimits parse(String config, String partitionLines, String nodeLines) {
    String settings = config.replaceAll(" += ", "=");
    Optional<MaxMem> ofCluster = max("the cluster", settings);
    Map<String, Partition> partitions = new HashMap<>();
    for (String line : partitionLines.lines().toList()) {
      Optional<String> name = find("^PartitionName=(\\S+)", line);
      if (name.isPresent()) {
        // A partition with no limit of its own shows MaxMemPerNode=UNLIMITED.
        Optional<MaxMem> max =
            line.contains(" MaxMemPerCPU=UNLIMITED")
                ? Optional.empty()
                : max("partition " + name.get(), line).or(() -> ofCluster);
        String qos = find(" QoS=(?!N/A)(\\S+)", line).orElse("");
        partitions.put(
            name.get(), new Partition(name.get(), qos, max, nodes(name.get(), nodeLines)));
      }
    }
    long delay =
        find("\\brequeue_delay=([0-9]{1,9})", settings)
            .or(() -> find("\\bcred_expire=([0-9]{1,9})", settings))
            .map(Long::parseLong)
            .orElse(DEFAULT_CRED_EXPIRE);
    return new ClusterLimits(Duration.ofSeconds(delay), partitions);
  }

  private static Optional<MaxMem> max(String owner, String text) {
    Matcher max = Pattern.compile("\\bMaxMemPer(CPU|Node)=([1-9][0-9]{0,11})\\b").matcher(text);
    return max.find()
        ? Optional.of(new MaxMem(owner, max.group(1).equals("CPU"), Long.parseLong(max.group(2))))
        : Optional.empty();
  }

  private static List<Nodes> nodes(String partition, String lines) {
    return Pattern.compile("(?m)^" + Pattern.quote(partition) + ";([1-9][0-9]{0,11});([0-9]{1,6})$")
        .matcher(lines)
        .results()
        .map(kind -> new Nodes(Long.parseLong(kind.group(1)), Long.parseLong(kind.group(2))))
        .toList();
  }

  static Optional<String> find(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().findFirst().map(found -> found.group(1));
  }
}
