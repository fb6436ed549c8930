package org.stepfence.proctrack.query;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.UseRecord;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/**
 * The live tree at one moment. A component that is null has no value, or is unknown.
 *
 * @param configError what is wrong with this machine's config, which only root is told
 */
public record Status(String time, List<Node> nodes, @Nullable String configError) {
  public Status(String time, List<Node> nodes) {
    this(time, nodes, null);
  }

  /**
   * The figures of one level.
   *
   * @param cgroup its memory cgroup; a user has none in Slurm's v2 tree, and gets the jobs' sums
   * @param usedBytes with file cache
   * @param unreclaimableBytes what it holds
   * @param cacheBytes with the unwritten data
   * @param processes without slurmstepd
   * @param use the parts of its memory, if it has a cgroup; only a job and a step show huge pages
   */
  public record Figures(
      @Nullable String cgroup,
      @Nullable Long limitBytes,
      long usedBytes,
      long unreclaimableBytes,
      long cacheBytes,
      @Nullable Long peakBytes,
      @Nullable String cpuset,
      int processes,
      @Nullable UseRecord use) {}

  /** Whose cgroups hold a step's memory. */
  public enum Tree {
    OWN,
    SLURM
  }

  /** A node. Like a user and a job, it has no fence while no step is fenced in it. */
  public record Node(
      String name, @Nullable Figures fence, List<User> users, List<Leftover> leftovers) {}

  /**
   * The shared memory that one user's ended jobs still hold.
   *
   * @param lastJob the latest of those that left any
   * @param culprit if it has killed a job, the place of the user's largest file
   */
  public record Leftover(
      long uid, @Nullable String name, long bytes, long lastJob, @Nullable String culprit) {
    public String line(String node) {
      return node
          + ": ended jobs of "
          + user(name, uid)
          + " still hold "
          + new Size(bytes)
          + " of shared memory, last left by job "
          + lastJob
          + (culprit == null
              ? ""
              : "; it has killed a job, and the largest part is " + Text.printable(culprit));
    }
  }

  public record User(long uid, @Nullable String name, @Nullable Figures fence, List<Job> jobs) {}

  /**
   * A job.
   *
   * @param name its id as Slurm shows it
   * @param allocatedBytes its allocation, if it may borrow more
   * @param borrowedBytes what it then holds above that
   */
  public record Job(
      long id,
      String name,
      boolean enforced,
      @Nullable Figures fence,
      @Nullable Long allocatedBytes,
      @Nullable Long borrowedBytes,
      List<Step> steps) {}

  /**
   * A step.
   *
   * @param orphaned whether its slurmstepd is gone
   * @param thrashing whether it has lately done little but wait for memory at its limit
   * @param tasks those that have a cgroup of their own
   */
  public record Step(
      String id,
      Tree tree,
      String started,
      boolean frozen,
      boolean orphaned,
      boolean thrashing,
      Figures fence,
      List<Task> tasks) {}

  public record Task(int rank, Figures fence) {}

  /** As {@code alice (1000)}, or {@code uid 1000} for a user with no name. */
  public static String user(@Nullable String name, @Nullable Long uid) {
    return name == null ? "uid " + uid : uid == null ? name : name + " (" + uid + ")";
  }

  /** A sentence for each user whose ended jobs hold shared memory. */
  public List<String> leftoverLines() {
    return nodes.stream()
        .flatMap(node -> node.leftovers().stream().map(left -> left.line(node.name())))
        .toList();
  }
}
