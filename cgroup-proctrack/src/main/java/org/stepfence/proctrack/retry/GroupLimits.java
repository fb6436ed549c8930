package org.stepfence.proctrack.retry;

import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** Reads the limits on many jobs' memory from {@code scontrol --oneliner show assoc_mgr}. */
final class GroupLimits {
  /** The reason for which a job waits, and the limit of a QOS that it names. */
  static final Map<String, String> OF_QOS =
      Map.of(
          "QOSMaxMemoryPerUser", "MaxTRESPU",
          "MaxMemoryPerAccount", "MaxTRESPA",
          "QOSGrpMemLimit", "GrpTRES");

  static final String OF_ASSOCIATION = "AssocGrpMemLimit";

  private GroupLimits() {}

  /** The largest, since either of a job's two QOS may override the other. */
  static OptionalLong ofQos(String limit, String output) {
    return values(limit, output).max();
  }

  /** The smaller of the account's and the user's, which both apply. */
  static OptionalLong ofAssociation(long uid, String partition, String output) {
    Pattern applies =
        Pattern.compile(
            " UserName=(\\S+\\(" + uid + "\\))? Partition=(" + Pattern.quote(partition) + ")? ");
    return output
        .lines()
        .filter(applies.asPredicate())
        .flatMapToLong(line -> values("GrpTRES", line))
        .min();
  }

  private static LongStream values(String limit, String text) {
    return Pattern.compile("\\b" + limit + "=(?:\\S*?,)?mem=([0-9]{1,15})\\(")
        .matcher(text)
        .results()
        .mapToLong(found -> Long.parseLong(found.group(1)));
  }
}
