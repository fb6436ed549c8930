package org.stepfence.api;

import java.util.Map;
import java.util.Optional;

/**
 * An environment that can be read. Names and values are bytes; a {@code String} stands for its
 * UTF-8.
 */
public interface Variables {
  /** The value of a variable. */
  Optional<Bytes> get(Bytes name);

  /** The value of a variable. */
  default Optional<Bytes> get(String name) {
    return get(Bytes.of(name));
  }

  /** A copy of all variables, in order. */
  Map<Bytes, Bytes> all();
}
