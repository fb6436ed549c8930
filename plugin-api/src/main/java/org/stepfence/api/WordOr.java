package org.stepfence.api;

/**
 * The value of an option that also takes a few words, as in {@code SIZE|none}.
 *
 * @param <T> the type of the value
 */
public sealed interface WordOr<T> {
  /** One of the declared words, spelled as declared. */
  record Word<T>(String word) implements WordOr<T> {}

  /** A value. */
  record Value<T>(T value) implements WordOr<T> {}
}
