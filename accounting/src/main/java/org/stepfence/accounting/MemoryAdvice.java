package org.stepfence.accounting;

import org.jspecify.annotations.Nullable;

/**
 * What to ask for next time.
 *
 * @param verdict one of the constants here
 * @param request the option to give, if a figure is safe
 */
record MemoryAdvice(String verdict, @Nullable MemoryRequest request, String text) {
  /** The request is enough. */
  static final String ENOUGH = "enough";

  /** It needs more than it had. */
  static final String MORE = "more";

  /** A limit that no request raises was short. */
  static final String NO_HELP = "no_help";

  static final String UNKNOWN = "unknown";

  static final String NO_FIGURE = "no figure is safe, since ";

  static MemoryAdvice noFigure(String since) {
    return without(UNKNOWN, NO_FIGURE + since);
  }

  static MemoryAdvice without(String verdict, String text) {
    return new MemoryAdvice(verdict, null, text);
  }
}
