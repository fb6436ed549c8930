package org.stepfence.accounting;

import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.BiConsumer;

/** Picks one job's records out of many, and puts them in the order of their times. */
final class JobRecords {
  /** A record is written within moments of its time, so it is never far out of place. */
  private static final int WINDOW = 2000;

  /** The window holds no more text than this, however long the lines are. */
  private static final long MOST_CHARS = 16 << 20;

  private record Timed(Instant time, Entry entry, String line) {}

  private record Placed(Timed record, long place) {}

  private final PriorityQueue<Placed> window =
      new PriorityQueue<>(
          Comparator.comparing((Placed placed) -> placed.record().time())
              .thenComparingLong(Placed::place));
  private final JobId job;
  private final BiConsumer<Entry, String> receiver;
  private long chars;
  private long read;

  JobRecords(JobId job, BiConsumer<Entry, String> receiver) {
    this.job = job;
    this.receiver = receiver;
  }

  long read(RecordLines lines) throws IOException {
    long damaged =
        lines.decode(
            Long.toString(job.number()),
            this::decode,
            record -> {
              window.add(new Placed(record, read++));
              chars += record.line().length();
              release(WINDOW);
            });
    release(0);
    return damaged;
  }

  private Optional<Timed> decode(String line) {
    boolean isWhole = job.part().isEmpty();
    if (!(isWhole && line.contains("\"job\":" + job + ","))
        && !line.contains("\"job_name\":\"" + job + (isWhole ? "_" : "\""))) {
      return Optional.empty();
    }
    Entry entry = RecordJson.decode(line);
    return Optional.of(new Timed(Instant.parse(entry.time()), entry, line))
        .filter(any -> job.covers(entry.job(), entry.jobName()));
  }

  private void release(int kept) {
    while (window.size() > kept || chars > MOST_CHARS) {
      Timed oldest = window.remove().record();
      chars -= oldest.line().length();
      receiver.accept(oldest.entry(), oldest.line());
    }
  }
}
