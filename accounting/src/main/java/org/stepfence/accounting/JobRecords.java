package org.stepfence.accounting;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.BiConsumer;

/** Picks one job's records out of many, and puts them in the order of their times. */
final class JobRecords {
  /** A record is written within moments of its time, so it is never far out of place. */
  private static final int WINDOW = 2000;

  /** Decoding takes most of the time, so this many lines are decoded side by side. */
  private static final int BATCH = 1000;

  /** Neither the batch nor the window holds more text than this, however long the lines are. */
  private static final long MOST_CHARS = 16 << 20;

  private record Decoded(Instant time, Entry entry, String line) {}

  private record Timed(Decoded record, long place) {}

  private final List<String> batch = new ArrayList<>();

  private final PriorityQueue<Timed> window =
      new PriorityQueue<>(
          Comparator.comparing((Timed timed) -> timed.record().time())
              .thenComparingLong(Timed::place));
  private final JobId job;
  private final BiConsumer<Entry, String> receiver;
  private long batchChars;
  private long windowChars;
  private long read;
  private int unreadable;

  private JobRecords(JobId job, BiConsumer<Entry, String> receiver) {
    this.job = job;
    this.receiver = receiver;
  }

  static int read(RecordLines lines, JobId job, BiConsumer<Entry, String> receiver)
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
    records.decodeBatch();
    records.release(0);
    return records.unreadable;
  }

  private void take(String line) {
    batch.add(line);
    batchChars += line.length();
    if (batch.size() == BATCH || batchChars > MOST_CHARS) {
      decodeBatch();
    }
  }

  private void decodeBatch() {
    for (Optional<Decoded> decoded :
        (batch.size() < BATCH ? batch.stream() : batch.parallelStream())
            .map(JobRecords::decode)
            .toList()) {
      if (decoded.isEmpty()) {
        unreadable++;
      } else if (job.covers(decoded.get().entry().job(), decoded.get().entry().jobName())) {
        window.add(new Timed(decoded.get(), read++));
        windowChars += decoded.get().line().length();
        release(WINDOW);
      }
    }
    batch.clear();
    batchChars = 0;
  }

  private static Optional<Decoded> decode(String line) {
    try {
      return RecordJson.decode(line)
          .map(entry -> new Decoded(Instant.parse(entry.time()), entry, line));
    } catch (RuntimeException noTime) {
      return Optional.empty();
    }
  }

  private void release(int kept) {
    while (window.size() > kept || windowChars > MOST_CHARS) {
      Decoded oldest = window.remove().record();
      windowChars -= oldest.line().length();
      receiver.accept(oldest.entry(), oldest.line());
    }
  }
}
