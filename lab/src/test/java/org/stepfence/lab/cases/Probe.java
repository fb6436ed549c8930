package org.stepfence.lab.cases;

import static java.util.Comparator.comparing;

import java.math.BigInteger;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What {@code lab-probe} wrote about one process. */
record Probe(String text) {
  private static final Pattern NODE = Pattern.compile("/sys/fs/cgroup/\\S*(node\\d)");

  /** Taken from the cgroup, because Hydra gives every rank the first node's variables. */
  String node() {
    return NODE.matcher(text).results().map(match -> match.group(1)).findFirst().orElse("nowhere");
  }

  boolean sawStepfence() {
    return text.contains("\nvariable STEPFENCE_");
  }

  /** All that must be the same with and without the plugin, a line each. */
  List<String> facts() {
    return Stream.of(
            Stream.of("node " + node()),
            Stream.of("memory", "swap", "memsw", "pids").map(kind -> kind + " " + lowest(kind)),
            Stream.of("cpus", "mems").flatMap(kind -> lines(kind).limit(1).map(Probe::noFolder)),
            lines("rlimit"),
            lines("binding"),
            lines("variable")
                .filter(
                    line ->
                        !line.matches(
                            "variable (STEPFENCE_.*|SLURM_STEPFENCE_(SUMMARY|ELEMENT)\\b.*)"))
                .sorted())
        .flatMap(lines -> lines)
        .toList();
  }

  private String lowest(String kind) {
    return lines(kind)
        .map(line -> line.substring(line.lastIndexOf(' ') + 1))
        .filter(value -> !value.equals("max"))
        .min(comparing(BigInteger::new))
        .orElse("max");
  }

  private Stream<String> lines(String kind) {
    return text.lines().filter(line -> line.startsWith(kind + " "));
  }

  private static String noFolder(String line) {
    return line.replaceFirst(" \\S+", "");
  }
}
