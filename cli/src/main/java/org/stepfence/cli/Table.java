package org.stepfence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.stepfence.spi.Text;

/** Rows of text in aligned columns. */
final class Table {
  private final String alignments;
  private final List<List<String>> rows = new ArrayList<>();

  /** One letter for each column: {@code l} to align it left, {@code r} to align it right. */
  Table(String alignments) {
    this.alignments = alignments;
  }

  /** GiB-hours, with decimals only where there are few. */
  static String hours(double hours) {
    return String.format(Locale.ROOT, hours < 10 ? "%.3f" : "%.0f", hours);
  }

  void add(String... cells) {
    rows.add(Stream.of(cells).map(Text::printable).toList());
  }

  List<String> lines() {
    int[] widths = new int[alignments.length()];
    for (List<String> row : rows) {
      for (int i = 0; i < row.size(); i++) {
        widths[i] = Math.max(widths[i], row.get(i).length());
      }
    }
    return new ArrayList<>(rows.stream().map(row -> line(row, widths)).toList());
  }

  private String line(List<String> row, int[] widths) {
    StringJoiner line = new StringJoiner("  ");
    for (int i = 0; i < row.size(); i++) {
      String padding = " ".repeat(widths[i] - row.get(i).length());
      line.add(alignments.charAt(i) == 'r' ? padding + row.get(i) : row.get(i) + padding);
    }
    return line.toString().stripTrailing();
  }
}
