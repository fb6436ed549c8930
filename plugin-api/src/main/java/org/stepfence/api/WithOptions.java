package org.stepfence.api;

/** A hook that runs after the user's options have been read. */
public interface WithOptions {
  /** The user's options, as the plugin's record of {@link Option}s. */
  <O extends Record> O options(Class<O> type);
}
