package org.stepfence.accounting;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/** A report while it is written: rows with a label each, below any heading. */
final class Rows {
  private static final int LABEL_WIDTH = 9;

  final List<String> lines;

  Rows(String... heading) {
    lines = new ArrayList<>(List.of(heading));
  }

  void add(String label, String text) {
    lines.add("  " + label + " ".repeat(Math.max(0, LABEL_WIDTH - label.length()) + 1) + text);
  }

  void addCpu(@Nullable Double cpuSeconds, double seconds, int cpus) {
    if (cpuSeconds != null) {
      long percent = Math.round(100 * cpuSeconds / Math.max(seconds * cpus, 1e-3));
      String share = cpus == 0 ? "" : ", " + percent + "% of " + Text.count(cpus, "CPU");
      add("CPU", duration(cpuSeconds) + share);
    }
  }

  void addEnd(Outcome outcome) {
    outcome.text().ifPresent(text -> add("ended", text));
  }

  static String need(long bytes) {
    return "needed about " + new Size(bytes) + " without file cache";
  }

  static String duration(double seconds) {
    long tenths = Math.round(seconds * 10);
    if (seconds < 100) {
      return tenths / 10 + (tenths % 10 == 0 ? "" : "." + tenths % 10) + " s";
    }
    long minutes = Math.round(seconds / 60);
    return minutes < 100 ? minutes + " min" : minutes / 60 + " h " + minutes % 60 + " min";
  }
}
