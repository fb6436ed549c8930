package org.stepfence.cli.metrics;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.stepfence.spi.Text;

/** Prometheus's text format. */
public final class Exposition {
  private Exposition() {}

  public static List<String> lines(Metrics metrics) {
    List<String> lines = new ArrayList<>();
    for (Family family : metrics.metrics()) {
      if (!family.samples().isEmpty()) {
        lines.add("# HELP " + family.name() + " " + family.help());
        lines.add("# TYPE " + family.name() + " " + family.type().name().toLowerCase(Locale.ROOT));
        family.samples().forEach(sample -> lines.add(line(sample)));
      }
    }
    return lines;
  }

  private static String line(Family.Sample sample) {
    StringJoiner labels = new StringJoiner(",", "{", "}").setEmptyValue("");
    sample.labels().forEach((name, value) -> labels.add(name + "=\"" + escaped(value) + "\""));
    return sample.name() + labels + " " + sample.value().toPlainString();
  }

  private static String escaped(String value) {
    return Text.printable(value).replace("\\", "\\\\").replace("\"", "\\\"");
  }
}
