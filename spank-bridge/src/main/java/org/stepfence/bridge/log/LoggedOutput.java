package org.stepfence.bridge.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import org.slf4j.event.Level;
import org.stepfence.spi.Text;

/** Turns what a plugin prints to {@code System.out} or {@code System.err} into log lines. */
public final class LoggedOutput extends OutputStream {
  private static final int LONGEST_LINE = 4096;

  private final ByteArrayOutputStream line = new ByteArrayOutputStream();

  @Override
  public synchronized void write(int b) {
    if (b != '\n') {
      line.write(b);
    }
    if (b == '\n' || line.size() == LONGEST_LINE) {
      Logs.current().log(Level.INFO, Text.printable(line.toString(UTF_8)));
      line.reset();
    }
  }
}
