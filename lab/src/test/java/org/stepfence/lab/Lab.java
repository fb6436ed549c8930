package org.stepfence.lab;

import java.nio.file.Path;

/** What this run tests, as {@code lab/e2e} chose it. */
public final class Lab {
  /** A guest, such as {@code bookworm-v1}, or the suite of a native cluster. */
  public static final String KIND = System.getProperty("lab.kind", "trixie");

  public static final String TREE = System.getProperty("lab.tree", "own");
  public static final String HOST = System.getProperty("lab.host", "service");
  public static final Path CHECKOUT = Path.of("..").toAbsolutePath().normalize();

  private Lab() {}

  public static boolean guest() {
    return KIND.contains("-");
  }

  public static boolean v1() {
    return KIND.endsWith("-v1");
  }

  public static boolean ownTree() {
    return TREE.equals("own");
  }

  public static boolean service() {
    return HOST.equals("service");
  }

  /** Slurm's v2 tree has no cgroup per user, so there only the service adds a user's jobs up. */
  public static boolean quotaHoldsTheSum() {
    return ownTree() || v1() || service();
  }

  /** Whether this is Debian 12's Slurm 22.05. */
  public static boolean oldSlurm() {
    return KIND.startsWith("bookworm") && System.getProperty("lab.slurm") == null;
  }

  static String label() {
    return guest() ? KIND + "-" + TREE + "-" + HOST : KIND + "-" + HOST;
  }
}
