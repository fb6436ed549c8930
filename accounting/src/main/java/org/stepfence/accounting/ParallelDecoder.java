package org.stepfence.accounting;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;

/** Decodes lines on other cores while the next are read, and hands the results over in order. */
final class ParallelDecoder<T> {
  private static final int CHARS_IN_BATCH = 128 << 10;
  private static final int MOST_BATCHES = 8;

  private final ExecutorService workers =
      Executors.newFixedThreadPool(
          Math.min(MOST_BATCHES, Runtime.getRuntime().availableProcessors()));
  private final Deque<CompletableFuture<List<T>>> pending = new ArrayDeque<>();
  private final AtomicLong damaged = new AtomicLong();
  private final Function<String, Optional<T>> decoder;
  private final Consumer<T> receiver;
  private List<String> batch = new ArrayList<>();
  private int chars;

  ParallelDecoder(Function<String, Optional<T>> decoder, Consumer<T> receiver) {
    this.decoder = decoder;
    this.receiver = receiver;
  }

  long read(RecordLines lines, String wanted) throws IOException {
    try {
      lines.forEach(
          wanted,
          line -> {
            batch.add(line);
            chars += line.length();
            if (chars >= CHARS_IN_BATCH) {
              submit(MOST_BATCHES);
            }
          });
      submit(0);
      return damaged.get();
    } finally {
      workers.shutdownNow();
    }
  }

  private void submit(int mostPending) {
    List<String> lines = batch;
    pending.add(CompletableFuture.supplyAsync(() -> decode(lines), workers));
    batch = new ArrayList<>();
    chars = 0;
    while (pending.size() > mostPending) {
      pending.remove().join().forEach(receiver);
    }
  }

  private List<T> decode(List<String> lines) {
    List<T> values = new ArrayList<>();

    for (String line : lines) {
      try {
        decoder.apply(line).ifPresent(values::add);
      } catch (RuntimeException e) {
        damaged.incrementAndGet();
      }
    }
    return values;
  }
}
