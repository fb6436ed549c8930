package org.stepfence.cli.output;

import org.jspecify.annotations.Nullable;

/** Small pieces of English. */
public final class Words {
  private Words() {}

  /** As {@code 1 step} or {@code 2 processes}. */
  public static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : noun.endsWith("s") ? "es" : "s");
  }

  /** As {@code alice (1000)}, or {@code uid 1000} for a user with no name. */
  public static String user(@Nullable String name, @Nullable Long uid) {
    return name == null ? "uid " + uid : uid == null ? name : name + " (" + uid + ")";
  }
}
