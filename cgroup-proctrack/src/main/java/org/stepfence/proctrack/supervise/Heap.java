package org.stepfence.proctrack.supervise;

import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;

/**
 * The heap of a runtime that collects garbage. What such a program used in one run does not bound
 * the next, since it takes what its heap's limit allows. Pure.
 *
 * @param fixedBytes the heap's limit, with what the runtime needs beside it; 0 if it has none
 * @param sizesItself the runtime, if a smaller memory limit gives it a smaller heap, which its data
 *     may not fit
 */
record Heap(long fixedBytes, @Nullable String sizesItself) {

  /** {@code files} gives the text of the process's {@code cmdline} or {@code environ}. */
  static Heap of(String maps, UnaryOperator<String> files) {
    if (maps.contains("/libjvm.so")) {
      String options =
          files.apply("cmdline")
              + values(files, "JAVA_TOOL_OPTIONS|JDK_JAVA_OPTIONS|_JAVA_OPTIONS");
      return largest("Java", options, "-X(?:mx|X:MaxHeapSize=)([0-9]{1,15})([kKmMgGtT]?)", 0);
    }
    if (maps.contains("/libnode.so") || maps.contains("/bin/node\n")) {
      String options = files.apply("cmdline") + values(files, "NODE_OPTIONS");
      return largest("Node.js", options, "--max[-_]old[-_]space[-_]size=([0-9]{1,9})()", 20);
    }
    return new Heap(0, maps.contains("/libcoreclr.so") ? ".NET" : null);
  }

  private static String values(UnaryOperator<String> files, String names) {
    StringBuilder values = new StringBuilder();
    for (String variable : files.apply("environ").split("\0", -1)) {
      if (variable.substring(0, Math.max(0, variable.indexOf('='))).matches(names)) {
        values.append(' ').append(variable, variable.indexOf('=') + 1, variable.length());
      }
    }
    return values.toString();
  }

  private static Heap largest(String runtime, String options, String option, int plainShift) {
    double heap = 0;
    for (Matcher given = Pattern.compile("(?<![^\\s\\x00])" + option).matcher(options);
        given.find(); ) {
      String unit = given.group(2).toLowerCase(Locale.ROOT);
      int shift = unit.isEmpty() ? plainShift : 10 * ("kmgt".indexOf(unit) + 1);
      heap = Math.max(heap, Math.scalb(Double.parseDouble(given.group(1)), shift));
    }
    // The collector's tables, and the runtime's classes, code and stacks.
    return heap == 0
        ? new Heap(0, runtime)
        : new Heap((long) Math.min(Size.LARGEST / 1024.0, heap * 1.05 + (64 << 20)), null);
  }
}
