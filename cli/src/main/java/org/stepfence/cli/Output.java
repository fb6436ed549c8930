package org.stepfence.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.List;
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

  void json(Record document) {
    lines(List.of(Json.line(document)));
  }

  void clearScreen() {
    write("\033[H\033[2J", true);
  }

  /** A line on standard error. */
  void complain(String line) {
    err.println("stepfence: " + Text.printable(line));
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
      throw new CommandException(Exit.CLOSED_PIPE, List.of());
    } catch (IOException e) {
      throw new CommandException(Exit.FAILED, "cannot write the output: " + e.getMessage());
    }
  }
}
