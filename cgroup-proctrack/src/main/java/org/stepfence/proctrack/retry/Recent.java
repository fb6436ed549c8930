package org.stepfence.proctrack.retry;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Shares answers for a while, since the elements of an array ask the same at the same time. */
final class Recent<K, V> {
  interface Question<V> {
    V ask() throws IOException;
  }

  private final class Slot {
    private @Nullable V answer;
    private volatile long since = System.nanoTime();

    boolean isOld() {
      return System.nanoTime() - since > life.toNanos();
    }

    synchronized V get(long notBefore, Question<V> question) throws IOException {
      if (answer == null || since - notBefore < 0) {
        answer = question.ask();
        since = System.nanoTime();
      }
      return answer;
    }
  }

  private final Duration life;
  private final Map<K, Slot> slots = new HashMap<>();

  Recent(Duration life) {
    this.life = life;
  }

  V get(K key, Question<V> question) throws IOException {
    return get(key, life, question);
  }

  /** With an answer that is no older than this. */
  V get(K key, Duration age, Question<V> question) throws IOException {
    return slot(key).get(System.nanoTime() - age.toNanos(), question);
  }

  private synchronized Slot slot(K key) {
    slots.values().removeIf(Slot::isOld);
    return slots.computeIfAbsent(key, absent -> new Slot());
  }
}
