package org.stepfence.api;

/** An environment that can be changed. */
public interface Environment extends Variables {
  /**
   * Sets a variable.
   *
   * @throws IllegalArgumentException if the name is empty or holds {@code =}, or either holds NUL
   */
  void set(Bytes name, Bytes value);

  /** As {@link #set(Bytes, Bytes)}. */
  default void set(String name, String value) {
    set(Bytes.of(name), Bytes.of(value));
  }

  /** Sets a variable unless it is set already, even to nothing. */
  default void setIfAbsent(Bytes name, Bytes value) {
    if (get(name).isEmpty()) {
      set(name, value);
    }
  }

  /** As {@link #setIfAbsent(Bytes, Bytes)}. */
  default void setIfAbsent(String name, String value) {
    setIfAbsent(Bytes.of(name), Bytes.of(value));
  }

  /** Removes a variable, if it is set. */
  void unset(Bytes name);

  /** As {@link #unset(Bytes)}. */
  default void unset(String name) {
    unset(Bytes.of(name));
  }
}
