package org.stepfence.proctrack.kernel;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/**
 * The kernel refused something. The message names the action, the path, the value and the cause.
 */
public final class KernelException extends RuntimeException {
  public KernelException(String action, String cause) {
    super("cannot " + action + ": " + cause);
  }

  KernelException(String action, IOException cause) {
    super("cannot " + action + ": " + reason(cause), cause);
  }

  /** The operating system's words for an error, which some of Java's exceptions leave out. */
  public static String reason(IOException e) {
    if (e instanceof NoSuchFileException) {
      return "No such file or directory";
    }
    if (e instanceof AccessDeniedException) {
      return "Permission denied";
    }
    return String.valueOf(
        e instanceof FileSystemException named ? named.getReason() : e.getMessage());
  }
}
