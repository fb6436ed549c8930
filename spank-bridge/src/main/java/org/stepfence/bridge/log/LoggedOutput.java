package org.stepfence.bridge.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.stepfence.spi.Text;

/** Turns what a plugin prints to {@code System.out} or {@code System.err} into log lines. */
public final class LoggedOutput extends OutputStream {
  private static final int LONGEST_LINE = 4096;

  /** For each thread, so that one step's words never end up in another's line. */
  private static final ThreadLocal<@Nullable ByteArrayOutputStream> LINE = new ThreadLocal<>();

  private LoggedOutput() {}

  /** Takes over both streams. */
  public static void install() {
    PrintStream logged = new PrintStream(new LoggedOutput(), false, UTF_8);
    System.setOut(logged);
    System.setErr(logged);
  }

  /** Logs what this thread has printed since its last newline, if anything. */
  public static void endLine() {
    ByteArrayOutputStream line = LINE.get();
    if (line != null) {
      LINE.remove();
      Logs.current().log(Level.INFO, Text.printable(line.toString(UTF_8).replace("\t", "  ")));
    }
  }

  @Override
  public void write(int b) {
    ByteArrayOutputStream line = LINE.get();
    if (line == null) {
      line = new ByteArrayOutputStream();
      LINE.set(line);
    }
    if (b != '\n') {
      line.write(b);
    }
    if (b == '\n' || line.size() == LONGEST_LINE) {
      endLine();
    }
  }
}
