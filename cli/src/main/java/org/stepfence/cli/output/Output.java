package org.stepfence.cli.output;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.List;
import java.util.stream.Collectors;
import org.stepfence.spi.Text;

/** Standard output and error. Every line is made printable here, whoever wrote its text. */
public final class Output {
  private final Writer out;
  private final PrintWriter err;

  public Output(Writer out, Writer err) {
    this.out = out;
    this.err = new PrintWriter(err, true);
  }

  public void lines(List<String> lines) {
    write(text(lines));
  }

  static String text(List<String> lines) {
    return lines.stream().map(line -> Text.printable(line) + "\n").collect(Collectors.joining());
  }

  public void json(Record document) {
    lines(List.of(Json.line(document)));
  }

  public void clearScreen() {
    write("\033[H\033[2J");
  }

  /** A line on standard error. */
  public void complain(String line) {
    err.println("stepfence: " + Text.printable(line));
  }

  public PrintWriter forHelp() {
    return new PrintWriter(out, true);
  }

  private void write(String text) {
    try {
      out.write(text);
      out.flush();
    } catch (IOException e) {
      throw "Broken pipe".equals(e.getMessage())
          ? new Failure(Exit.CLOSED_PIPE, List.of())
          : new Failure(Exit.FAILED, "cannot write the output: " + e.getMessage());
    }
  }
}
