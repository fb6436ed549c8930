package org.stepfence.accounting;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.Optional;

/**
 * The text that a job's {@code AdminComment} gets: a digest, or the format of jobstats with the
 * digest inside.
 */
public final class AdminComment {
  private static final String JOBSTATS = "JS1:";
  private static final String OUR_FIELD = "stepfence";

  /** slurmdbd keeps 64 KiB of a comment. */
  private static final int MOST_NODES = 2000;

  private static final int LONGEST_JSON = 1 << 20;

  private AdminComment() {}

  /**
   * Gzipped JSON in base64, as reportseff reads it. Of a very large job it has the fullest nodes.
   */
  public static String asJobstats(JobSummary summary, List<NodeUse> uses) {
    JsonObject nodes = new JsonObject();
    uses.stream()
        .sorted(Comparator.comparingLong(use -> -Objects.requireNonNullElse(use.needBytes(), 0L)))
        .limit(MOST_NODES)
        .forEach(use -> nodes.add(use.node(), node(use)));
    JsonObject json = new JsonObject();
    json.addProperty("total_time", Math.max(1, Math.round(summary.seconds())));
    json.addProperty("gpus", 0);
    json.add("nodes", nodes);
    json.addProperty(OUR_FIELD, JobDigest.of(summary).encode());
    return JOBSTATS + Packed.pack(json.toString());
  }

  private static JsonObject node(NodeUse use) {
    JsonObject node = new JsonObject();
    long memory =
        use.askedBytes() > 0 || use.limit() == null ? use.askedBytes() : use.limit().bytes();
    // Its readers divide by these.
    if (use.needBytes() != null && memory > 0) {
      node.addProperty("used_memory", use.needBytes());
      node.addProperty("total_memory", memory);
    }
    // jobstats shows a node's memory only beside its CPUs.
    if (use.cpus() > 0) {
      node.addProperty("cpus", use.cpus());
    }
    if (use.cpuSeconds() != null && use.cpus() > 0) {
      node.addProperty("total_time", Math.round(use.cpuSeconds() * 10) / 10.0);
    }
    return node;
  }

  /** Whether we may replace it: it is empty, or we wrote all of it. */
  public static boolean isEmptyOrOurs(String comment) {
    return comment.isEmpty()
        || sized(comment).filter(sized -> sized.note().equalsIgnoreCase(comment)).isPresent()
        || read(comment)
            .filter(digest -> digest.encode().equalsIgnoreCase(line(comment)))
            .isPresent();
  }

  /** Our digest, if the comment has one in either format. */
  public static Optional<JobDigest> read(String comment) {
    return JobDigest.decode(line(comment));
  }

  /** From the note on a job that has yet to end, or from its digest. */
  public static Optional<Sized> sized(String comment) {
    return Sized.in(line(comment));
  }

  /** The bytes that jobstats found on the fullest node, and on all. */
  public record Used(long fullest, long all) {}

  /** Empty unless jobstats has written the comment, with a figure for each node. */
  public static Optional<Used> usedByJobstats(String comment) {
    if (!comment.startsWith(JOBSTATS)) {
      return Optional.empty();
    }
    try {
      LongSummaryStatistics used =
          json(comment).getAsJsonObject("nodes").asMap().values().stream()
              .mapToLong(node -> node.getAsJsonObject().get("used_memory").getAsLong())
              .summaryStatistics();
      return used.getMax() > 0
          ? Optional.of(new Used(used.getMax(), used.getSum()))
          : Optional.empty();
    } catch (RuntimeException noFigures) {
      return Optional.empty();
    }
  }

  private static JsonObject json(String comment) {
    return JsonParser.parseString(Packed.unpack(comment.substring(JOBSTATS.length()), LONGEST_JSON))
        .getAsJsonObject();
  }

  private static String line(String comment) {
    if (!comment.startsWith(JOBSTATS)) {
      return comment;
    }
    try {
      return json(comment).get(OUR_FIELD).getAsString();
    } catch (RuntimeException writtenByJobstats) {
      return "";
    }
  }
}
