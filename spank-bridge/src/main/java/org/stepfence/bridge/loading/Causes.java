package org.stepfence.bridge.loading;

import java.util.ServiceConfigurationError;

/** Words for what a plugin's code threw. */
public final class Causes {
  private Causes() {}

  /** Without the errors that Java wraps around a constructor's or a static initializer's. */
  public static String describe(Throwable thrown) {
    Throwable cause = thrown.getCause();
    if (cause == null) {
      return thrown.toString();
    }
    if (thrown instanceof ExceptionInInitializerError) {
      return "a static initializer threw " + cause;
    }
    // A class whose initializer has failed once is not found from then on.
    return thrown instanceof ServiceConfigurationError
            || (thrown instanceof NoClassDefFoundError
                && cause instanceof ExceptionInInitializerError)
        ? describe(cause)
        : thrown.toString();
  }
}
