package org.stepfence.cli.page;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.stepfence.accounting.Entry;
import org.stepfence.api.Size;

/** Memory over time. The template draws it in a square of 1000, which it stretches to fit. */
final class Chart {
  private static final int SIDE = 1000;

  /** {@code style} is a class of the template's. */
  record Shape(String style, String points) {}

  record Key(String style, String label) {}

  final String title;
  final String topLabel;
  final String startLabel;
  final String endLabel;
  final List<Shape> shapes = new ArrayList<>();
  final List<Key> keys = new ArrayList<>();
  private final Instant start;
  private final Instant end;
  private final double topBytes;

  Chart(String title, Instant start, Instant end, double mostBytes) {
    this.title = title;
    this.start = start;
    this.end = end;
    this.topBytes = roundedUp(mostBytes);
    this.topLabel = new Size((long) topBytes).toString();
    this.startLabel = Entry.local(start.toString());
    this.endLabel = Entry.local(end.toString());
  }

  /** To two digits of its unit, with some room above. */
  private static double roundedUp(double bytes) {
    double unit = bytes >= 10L << 40 ? 1L << 40 : bytes >= 10L << 30 ? 1 << 30 : 1 << 20;
    double count = Math.max(1, 1.05 * bytes / unit);
    double step = Math.pow(10, Math.max(0, Math.floor(Math.log10(count)) - 1));
    return Math.ceil(count / step) * step * unit;
  }

  /** Each value holds for {@code seconds}, the first from {@code from} on. */
  void addArea(String style, String label, Instant from, double seconds, List<Double> bytes) {
    StringJoiner points = new StringJoiner(" ");
    double x = x(from);
    points.add(point(x, 0));
    for (double value : bytes) {
      points.add(point(x, value));
      x += SIDE * 1000 * seconds / millis();
      points.add(point(x, value));
    }
    add(style, label, points.add(point(x, 0)).toString());
  }

  void addLevel(String style, String label, Instant from, Instant to, long bytes) {
    add(style, label, point(x(from), (double) bytes) + " " + point(x(to), (double) bytes));
  }

  void addMoment(String style, String label, Instant time) {
    add(style, label, point(x(time), 0) + " " + point(x(time), topBytes));
  }

  private void add(String style, String label, String points) {
    shapes.add(new Shape(style, points));
    if (!keys.contains(new Key(style, label))) {
      keys.add(new Key(style, label));
    }
  }

  private double millis() {
    return (double) Math.max(1, end.toEpochMilli() - start.toEpochMilli());
  }

  private double x(Instant time) {
    return SIDE * (time.toEpochMilli() - start.toEpochMilli()) / millis();
  }

  private String point(double x, double bytes) {
    return String.format(
        Locale.ROOT, "%.1f,%.1f", Math.min(SIDE, x), SIDE * (1 - bytes / topBytes));
  }
}
