package org.stepfence.proctrack.report;

import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.BiConsumer;

/** Picks one job's records out of many, and puts them in the order of their times. */
public final class JobRecords {
  /** A record is written within moments of its time, so it is never far out of place. */
  private static final int WINDOW = 2000;

  private record Timed(Instant time, long place, Entry entry, String line) {}

  private final PriorityQueue<Timed> window =
      new PriorityQueue<>(Comparator.comparing(Timed::time).thenComparingLong(Timed::place));
  private final JobId job;
  private final BiConsumer<Entry, String> receiver;
  private long read;
  private int unreadable;

  private JobRecords(JobId job, BiConsumer<Entry, String> receiver) {
    this.job = job;
    this.receiver = receiver;
  }

  /**
   * Hands over each entry with its line, and counts the lines that may be the job's but are
   * damaged, or of a later version.
   */
  public static int read(RecordLines lines, JobId job, BiConsumer<Entry, String> receiver)
      throws IOException {
    JobRecords records = new JobRecords(job, receiver);
    String own = "\"job\":" + job.number() + ",";
    String named = "\"job_name\":\"" + job + (job.part().isEmpty() ? "_" : "\"");
    lines.forEach(
        Long.toString(job.number()),
        line -> {
          if (line.contains(named) || (job.part().isEmpty() && line.contains(own))) {
            records.take(line);
          }
        });
    records.release(0);
    return records.unreadable;
  }

  private void take(String line) {
    Optional<Entry> entry = RecordJson.decode(line);
    Optional<Instant> time = entry.flatMap(JobRecords::timeOf);
    if (time.isEmpty()) {
      unreadable++;
    } else if (job.covers(entry.get().job(), entry.get().jobName())) {
      window.add(new Timed(time.get(), read++, entry.get(), line));
      release(WINDOW);
    }
  }

  private static Optional<Instant> timeOf(Entry entry) {
    try {
      return Optional.of(Instant.parse(entry.time()));
    } catch (RuntimeException e) {
      return Optional.empty();
    }
  }

  private void release(int kept) {
    while (window.size() > kept) {
      Timed oldest = window.remove();
      receiver.accept(oldest.entry(), oldest.line());
    }
  }
}
