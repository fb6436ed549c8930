package org.stepfence.bridge.dispatch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Request;
import org.stepfence.api.Size;
import org.stepfence.bridge.loading.Times;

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
    Duration time = text.contains(":") ? Times.parse(text, 0, Long.MAX_VALUE) : Duration.ZERO;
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
