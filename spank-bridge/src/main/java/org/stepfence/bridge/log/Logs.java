package org.stepfence.bridge.log;

import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.stepfence.spi.Text;

/** Sends each thread's lines to the log of the step that it works for. */
public final class Logs {
  private static final ThreadLocal<@Nullable LogSink> BOUND = new ThreadLocal<>();

  /** Weak, since a thread that outlives its step must not keep that step in memory. */
  private static final ThreadLocal<@Nullable WeakReference<LogSink>> INHERITED =
      new InheritableThreadLocal<>();

  private static final PrintStream STANDARD_ERROR = System.err;

  /** This process's own standard error, which for the node service is the journal. */
  public static final LogSink CONSOLE =
      new LogSink() {
        @Override
        public boolean debugs() {
          return false;
        }

        @Override
        public void log(Level level, String text) {
          for (String line : labelled(level, text).split("\n", -1)) {
            STANDARD_ERROR.println("stepfence: " + line);
          }
        }
      };

  private static volatile LogSink fallback = CONSOLE;

  private Logs() {}

  /** Makes slf4j write here. Call it before the first logger is made. */
  public static void install(LogSink forUnboundThreads) {
    fallback = forUnboundThreads;
    // Named rather than listed as a service, which would clash with a test's own provider.
    System.setProperty("slf4j.provider", "org.stepfence.bridge.log.SlurmLogProvider");
    System.setProperty("slf4j.internal.verbosity", "WARN");
  }

  /** From now on this thread's lines go to the sink. */
  public static void bind(LogSink sink) {
    BOUND.set(sink);
  }

  /** The threads that this one starts from now on write to the sink, and so do theirs. */
  public static void bindNewThreads(LogSink sink) {
    INHERITED.set(new WeakReference<>(sink));
  }

  /** Undoes {@link #bind} and {@link #bindNewThreads}. */
  public static void unbind() {
    INHERITED.remove();
    BOUND.remove();
  }

  static LogSink current() {
    LogSink bound = BOUND.get();
    if (bound == null) {
      WeakReference<LogSink> inherited = INHERITED.get();
      bound = inherited == null ? null : inherited.get();
    }
    return bound == null ? fallback : bound;
  }

  /** The text with its level in front, where that is a warning or worse. */
  public static String labelled(Level level, String text) {
    return (level == Level.ERROR ? "error: " : level == Level.WARN ? "warning: " : "") + text;
  }

  /** A message as one printable line, followed by the lines of the stack trace, if any. */
  public static String describe(String message, @Nullable Throwable thrown) {
    if (thrown == null) {
      return Text.printable(message);
    }
    StringWriter trace = new StringWriter();
    thrown.printStackTrace(new PrintWriter(trace));
    StringBuilder text = new StringBuilder(Text.printable(message));
    for (String line : trace.toString().lines().toList()) {
      text.append("\n  ").append(Text.printable(line.strip()));
    }
    return text.toString();
  }
}
