package org.stepfence.accounting;

/**
 * One of Slurm's memory options, with its value.
 *
 * @param per {@code node}, {@code cpu} or {@code gpu}
 */
public record MemoryRequest(String per, long bytes) {
  public static final String NODE = "node";
  public static final String CPU = "cpu";
  public static final String GPU = "gpu";

  public boolean isPerNode() {
    return per.equals(NODE);
  }

  String option() {
    return isPerNode() ? "--mem" : "--mem-per-" + per;
  }

  /** The value as Slurm takes it. */
  String size() {
    long mebibytes = bytes >> 20;
    return mebibytes > 0 && mebibytes % 1024 == 0 ? mebibytes / 1024 + "G" : mebibytes + "M";
  }

  @Override
  public String toString() {
    return option() + "=" + size();
  }
}
