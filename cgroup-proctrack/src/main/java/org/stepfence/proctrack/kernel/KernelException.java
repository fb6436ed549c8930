package org.stepfence.proctrack.kernel;

import java.io.IOException;
import org.stepfence.spi.Text;

/**
 * The kernel refused something. The message names the action, the path, the value and the cause.
 */
public final class KernelException extends RuntimeException {
  public KernelException(String action, String cause) {
    super("cannot " + action + ": " + cause);
  }

  KernelException(String action, IOException cause) {
    super("cannot " + action + ": " + Text.reason(cause), cause);
  }
}
