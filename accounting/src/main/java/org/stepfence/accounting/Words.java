package org.stepfence.accounting;

import java.util.List;
import org.stepfence.spi.Text;

/** The phrases that reports share. */
final class Words {
  private static final int LABEL_WIDTH = 9;

  private Words() {}

  static String row(String label, String text) {
    return "  " + label + " ".repeat(Math.max(0, LABEL_WIDTH - label.length()) + 1) + text;
  }

  static String duration(double seconds) {
    long tenths = Math.round(seconds * 10);
    if (seconds < 100) {
      return tenths / 10 + (tenths % 10 == 0 ? "" : "." + tenths % 10) + " s";
    }
    long minutes = Math.round(seconds / 60);
    return minutes < 100 ? minutes + " min" : minutes / 60 + " h " + minutes % 60 + " min";
  }

  static String cpuUse(double cpuSeconds, double seconds, int cpus) {
    return duration(cpuSeconds)
        + (cpus == 0
            ? ""
            : ", "
                + Math.round(100 * cpuSeconds / Math.max(seconds * cpus, 1e-3))
                + "% of "
                + Text.count(cpus, "CPU"));
  }

  static String competition(int threads, int cpus) {
    return "about "
        + threads
        + " competed for "
        + Text.count(cpus, "CPU")
        + "; start fewer threads or processes, or ask for more CPUs";
  }

  /** The first few, and how many more there are. */
  static String some(List<String> first, long all) {
    return String.join(", ", first)
        + (all > first.size() ? " and " + (all - first.size()) + " more" : "");
  }
}
