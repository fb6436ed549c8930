package org.stepfence.bridge.dispatch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Request;
import org.stepfence.api.Size;

/** Reads the forms in which Slurm prints its options, whatever form the user wrote. */
record ClientRequest(ClientProcess client) implements Request {
  @Override
  public Optional<Size> memoryPerNode() {
    return option("mem").map(ClientRequest::size);
  }

  @Override
  public Optional<Size> memoryPerCpu() {
    return option("mem-per-cpu").map(ClientRequest::size);
  }

  @Override
  public Optional<Size> memoryPerGpu() {
    return option("mem-per-gpu").map(ClientRequest::size);
  }

  /** MiB, or a number with one letter. Slurm prints zero as {@code 0?}. */
  private static Size size(Bytes printed) {
    String text = printed.toString();
    int power = "GTP?".indexOf(text.charAt(text.length() - 1)) + 1;
    double number = Double.parseDouble(power == 0 ? text : text.substring(0, text.length() - 1));
    return new Size((long) Math.min(Size.LARGEST, Math.scalb(number, 20 + 10 * power)));
  }

  @Override
  public Optional<Duration> timeLimit() {
    return option("time").map(ClientRequest::duration);
  }

  /** {@code [DAYS-]HH:MM:SS}, or a word. */
  private static Duration duration(Bytes printed) {
    String text = printed.toString();
    String[] parts = (text.contains("-") ? text : "0-" + text).split("[-:]", -1);
    if (parts.length != 4) {
      return UNLIMITED;
    }
    Duration time =
        Duration.ofDays(Long.parseLong(parts[0]))
            .plusHours(Long.parseLong(parts[1]))
            .plusMinutes(Long.parseLong(parts[2]))
            .plusSeconds(Long.parseLong(parts[3]));
    return time.isZero() ? UNLIMITED : time;
  }

  @Override
  public List<String> partitions() {
    return option("partition")
        .map(names -> List.of(names.toString().split(",", -1)))
        .orElse(List.of());
  }

  @Override
  public Optional<Bytes> option(String name) {
    return name.indexOf('\0') >= 0 ? Optional.empty() : client.option(name);
  }

  /** sbatch stops at the first line that is neither blank nor a comment. */
  @Override
  public List<Bytes> scriptDirectives() {
    return client.script().stream()
        .flatMap(script -> new String(script.toByteArray(), ISO_8859_1).lines())
        .takeWhile(line -> line.isBlank() || line.stripLeading().startsWith("#"))
        .filter(line -> line.startsWith("#SBATCH") || line.startsWith("#SLURM"))
        .map(line -> Bytes.of(line.getBytes(ISO_8859_1)))
        .toList();
  }
}
