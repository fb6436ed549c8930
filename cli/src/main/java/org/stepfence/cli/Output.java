package org.stepfence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.stepfence.spi.Text;

/** Standard output and error. Every line is made printable here, whoever wrote its text. */
final class Output {
  private final Writer out;
  private final PrintWriter err;

  Output(Writer out, Writer err) {
    this.out = out;
    this.err = new PrintWriter(err, true);
  }

  static Output standard() {
    return new Output(
        new OutputStreamWriter(new StandardOutput(), UTF_8),
        new OutputStreamWriter(System.err, UTF_8));
  }

  void lines(List<String> lines) {
    write(text(lines), true);
  }

  /** One of many lines, which the next call of {@link #lines} flushes. */
  void unflushed(String line) {
    write(Text.printable(line) + "\n", false);
  }

  static String text(List<String> lines) {
    return lines.stream().map(line -> Text.printable(line) + "\n").collect(Collectors.joining());
  }

  static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  void clearScreen() {
    write("\033[H\033[2J", true);
  }

  /** A line on standard error. */
  void complain(String line) {
    err.println("stepfence: " + Text.printable(line));
  }

  void warn(String line) {
    complain("warning: " + line);
  }

  PrintWriter forHelp() {
    return new PrintWriter(out, true);
  }

  private void write(String text, boolean flushes) {
    try {
      out.write(text);
      if (flushes) {
        out.flush();
      }
    } catch (StandardOutput.ReaderGone e) {
      throw Exit.CLOSED_PIPE.because();
    } catch (IOException e) {
      throw Exit.FAILED.because("cannot write the output: " + e.getMessage());
    }
  }
}
