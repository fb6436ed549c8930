package org.stepfence.accounting.slurm;

import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.FirstKill;
import org.stepfence.accounting.JobDigest;
import org.stepfence.accounting.slurm.Accounting.Accounted;
import org.stepfence.accounting.slurm.Accounting.Resources;
import org.stepfence.accounting.slurm.Accounting.Tres;
import org.stepfence.api.JobEnd;
import org.stepfence.spi.HostList;

/** Makes jobs of sacct's lines, in which a job's steps follow it. */
final class SacctRows {
  static final String FIELDS =
      "JobIDRaw,JobID,UID,User,Account,Partition,ElapsedRaw,End,State,QOS,NodeList,ReqTRES,AllocTRES,MaxRSS,AveRSS,NTasks,NNodes,Start,AdminComment,JobName";
  private static final int COMMENT = 18;

  /** How far a node's clock may be behind the controller's. */
  private static final long SKEW_SECONDS = 30;

  private static final Pattern AMOUNT = Pattern.compile("([0-9]{1,15}(?:\\.[0-9]+)?)([KMGT]?)");

  private final Pattern separator;
  private final Consumer<Accounted> receiver;
  private final StringBuilder other = new StringBuilder();
  private String @Nullable [] job;
  private boolean isBatch;
  private long rssBytes;
  private long nodeRssBytes;

  SacctRows(String separator, Consumer<Accounted> receiver) {
    this.separator = Pattern.compile(separator, Pattern.LITERAL);
    this.receiver = receiver;
  }

  void take(String line) {
    String[] cells = separator.split(line, -1);
    if (cells.length <= COMMENT) {
      other.append(other.length() < 1000 ? line + " " : "");
    } else if (!cells[0].contains(".")) {
      finish();
      job = cells;
    } else {
      isBatch |= cells[0].endsWith(".batch");
      if (HostList.isNumber(cells[15]) && HostList.isNumber(cells[16])) {
        addStep(
            bytes(cells[13]),
            bytes(cells[14]),
            Long.parseLong(cells[15]),
            Math.max(1, Long.parseLong(cells[16])));
      }
    }
  }

  private void addStep(long largestTask, long meanTask, long tasks, long nodes) {
    long all = Math.max(largestTask, tasks * (meanTask > 0 ? meanTask : largestTask));
    rssBytes = Math.max(rssBytes, all);
    nodeRssBytes =
        Math.max(nodeRssBytes, Math.min(all, largestTask * ((tasks + nodes - 1) / nodes)));
  }

  // Without a unit, it is in bytes.
  private static long bytes(String cell) {
    Matcher amount = AMOUNT.matcher(cell);
    return amount.matches()
        ? (long)
            (Double.parseDouble(amount.group(1))
                * (amount.group(2).isEmpty() ? 1 : 1024L << (10 * "KMGT".indexOf(amount.group(2)))))
        : 0;
  }

  /** Hands over the last job. */
  void finish() {
    Optional.ofNullable(job).flatMap(this::parse).ifPresent(receiver);
    job = null;
    isBatch = false;
    rssBytes = 0;
    nodeRssBytes = 0;
  }

  /** What was no row, such as an error. */
  String otherLines() {
    return other.toString();
  }

  /** A requeued job carries its last digest along, and keeps it if its next run leaves none. */
  private static boolean hasEarlierRunsDigest(String[] cells) {
    JobDigest digest =
        cells[8].equals("COMPLETED") || !HostList.isNumber(cells[7])
            ? null
            : AdminComment.read(cells[COMMENT]).orElse(null);
    if (digest == null) {
      return false;
    }
    FirstKill kill = digest.firstKill();
    return cells[10].equals("None assigned")
        || (cells[8].matches("(NODE|BOOT)_FAIL") && digest.outcome().jobEnd() != JobEnd.NODE_FAIL)
        || (kill != null
            && HostList.isNumber(cells[17])
            && Instant.parse(kill.time()).getEpochSecond()
                < Long.parseLong(cells[17]) - SKEW_SECONDS);
  }

  private Optional<Accounted> parse(String[] cells) {
    // A comment of several lines is not ours, and cuts its row short.
    boolean isWhole = cells.length > COMMENT + 1;
    try {
      return Optional.of(
          new Accounted(
              Long.parseLong(cells[0]),
              cells[1],
              Long.parseLong(cells[2]),
              cells[3],
              cells[4],
              cells[5],
              Long.parseLong(cells[6]),
              HostList.isNumber(cells[7])
                  ? Optional.of(Instant.ofEpochSecond(Long.parseLong(cells[7])))
                  : Optional.empty(),
              hasEarlierRunsDigest(cells) ? "" : isWhole ? cells[COMMENT] : cells[COMMENT] + "\n",
              isWhole ? cells[COMMENT + 1] : "",
              new Resources(
                  cells[8],
                  cells[9],
                  cells[10],
                  Tres.parse(cells[11]),
                  Tres.parse(cells[12]),
                  isBatch,
                  rssBytes,
                  nodeRssBytes)));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }
}
