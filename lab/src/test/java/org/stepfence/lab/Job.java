package org.stepfence.lab;

/** A job from {@code salloc}, whose steps get the environment that its shell would have. */
public final class Job {
  private final Cluster cluster;
  private final String user;
  private final String name;
  private final Running salloc;
  private final String id;

  Job(Cluster cluster, String user, String name, String options) {
    this.cluster = cluster;
    this.user = user;
    this.name = name;
    String shell =
        "export -p >%1$s.env; echo job $SLURM_JOB_ID ready; await %1$s.end".formatted(name);
    salloc = cluster.start(user, "salloc -Q " + options + " bash -c " + Cluster.quote(shell));
    id = salloc.awaitOutput(" ready").output().replaceAll("(?s).*job (\\d+) ready.*", "$1");
  }

  public String id() {
    return id;
  }

  public Running start(String command) {
    return cluster.start(user, "source " + name + ".env; " + command);
  }

  public Result run(String command) {
    return start(command).finish();
  }

  /** Starts a step of hogs, which hold their memory until they are released. */
  public Hogs hogs(String name, int tasks, String options, int mib) {
    return new Hogs(cluster, name, tasks, start(Hogs.command(name, tasks, options, mib)));
  }

  public void end() {
    cluster.root("touch " + name + ".end");
    salloc.finish();
  }
}
