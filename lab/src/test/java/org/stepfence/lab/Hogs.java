package org.stepfence.lab;

import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A step whose tasks hold memory. {@code /lab/NAME.RANK} links to each one's folder in /proc. */
public final class Hogs {
  private final Cluster cluster;
  private final String name;
  private final int tasks;
  private final Running srun;

  Hogs(Cluster cluster, String name, int tasks, Running srun) {
    this.cluster = cluster;
    this.name = name;
    this.tasks = tasks;
    this.srun = srun;
  }

  static String command(String name, int tasks, String options, int mib) {
    return "srun -n%d %s sh -c 'exec hog -v -r %s.$SLURM_PROCID %d %3$s.go'"
        .formatted(tasks, options, name, mib);
  }

  /** Waits until every task has touched its memory. */
  public Hogs holding() {
    Await.until(
        "the hogs of " + name,
        () ->
            !srun.alive()
                || srun.output().lines().filter(l -> l.endsWith(" held")).count() == tasks);
    if (!srun.alive()) {
      throw new AssertionError("the hogs of " + name + " have ended: " + srun.finish());
    }
    return this;
  }

  public Fence fence() {
    return fence(0);
  }

  public Fence fence(int rank) {
    return new Fence(cluster.root("lab-cgroups " + name + "." + rank).succeeds().output());
  }

  /** A variable of the first task. */
  public String variable(String variable) {
    return cluster.root("tr '\\0' '\\n' <" + name + ".0/environ").find("^" + variable + "=(.*)");
  }

  public String jobId() {
    return variable("SLURM_JOB_ID");
  }

  /** A shell condition: none of the tasks exists any more, but for zombies. */
  public String gone() {
    return IntStream.range(0, tasks)
        .mapToObj(rank -> "[ ! -e %s.%d/exe ]".formatted(name, rank))
        .collect(Collectors.joining(" && "));
  }

  /** A shell condition: the first task is stopped, by a signal or by the freezer. */
  public String stopped() {
    return "lab-stopped " + name + ".0";
  }

  public Running srun() {
    return srun;
  }

  public Result release() {
    cluster.root("touch " + name + ".go");
    return srun.finish();
  }

  /** Releases the tasks, and expects that all were still there and were told of no kill. */
  public void survive() {
    release().succeeds().neverPrints("killed");
  }
}
