package org.stepfence.api;

/**
 * {@code S_SLURM_VERSION} and its three parts.
 *
 * @param text as Slurm prints it, such as {@code 24.11.5}
 */
public record SlurmVersion(String text, int major, int minor, int micro) {
  /** Whether this is the given release, such as 23.11, or a later one. */
  public boolean isAtLeast(int major, int minor) {
    return this.major != major ? this.major > major : this.minor >= minor;
  }

  @Override
  public String toString() {
    return text;
  }
}
