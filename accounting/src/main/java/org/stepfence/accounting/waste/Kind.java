package org.stepfence.accounting.waste;

import java.util.Optional;
import java.util.regex.Pattern;
import org.stepfence.accounting.Sized;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.api.Size;

/**
 * Jobs that can learn from each other.
 *
 * @param name without the parts that vary from run to run
 * @param requestedMib what their user asks for on all nodes together, as are the CPUs
 */
public record Kind(long uid, String name, long requestedMib, int cpus) {
  private static final int LONGEST_NAME = 128;

  /** A UUID, a hash, a number, or a tag such as Nextflow gives each sample. */
  private static final Pattern VARYING =
      Pattern.compile(
          "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}|(?<!\\p{Alnum})\\p{XDigit}{7,}+(?!\\p{Alnum})|[0-9]+|\\([^()]*\\)");

  public static Kind of(long uid, String name, long requestedMib, int cpus) {
    return new Kind(uid, nameOf(name), requestedMib, cpus);
  }

  /** That of a job in Slurm, whose request shows only what is reserved if it was sized. */
  public static Kind of(long uid, String name, Accounting.Tres requested, Optional<Sized> sized) {
    Size shown = new Size(requested.mebibytes() << 20);
    return of(
        uid,
        name,
        sized.map(known -> known.asAsked(shown)).orElse(shown).mebibytes(),
        requested.cpus());
  }

  public static String nameOf(String jobName) {
    return VARYING
        .matcher(jobName.substring(0, Math.min(jobName.length(), LONGEST_NAME)))
        .replaceAll("#")
        .intern();
  }
}
