package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Lab;

/** The real kernel does what the unit tests' fake one is held to. */
@Tag("founding")
class KernelContractIT extends GuestCase {
  private static final String OPERATIONS =
      """
      cd /sys/fs/cgroup
      sleep 600 &>/dev/null & pid=$!
      do_mkdir() { mkdir "$1"; }
      do_rmdir() { rmdir "$1"; }
      do_write() { echo "${*:2}" | tee "$1" >/dev/null; }
      do_read() { [[ $(<"$1") == "${*:2}" ]]; }
      do_kill() { kill -KILL $pid; }
      # Freezing and dying take a moment.
      soon() { for _ in {1..50}; do "$@" && return; sleep 0.1; done; false; }
      """;

  @Test
  void theKernelKeepsTheContract() throws IOException {
    String version =
        cluster.root("[[ -f /sys/fs/cgroup/cgroup.controllers ]] && echo v2 || echo v1").output();
    List<String> lines =
        Files.readAllLines(
                Lab.CHECKOUT.resolve(
                    "cgroup-proctrack/src/test/resources/contract/" + version + ".txt"))
            .stream()
            .filter(line -> !line.startsWith("#"))
            .toList();
    StringBuilder script = new StringBuilder(OPERATIONS);
    for (String line : lines) {
      String call = line.startsWith("! ") ? "! do_" + line.substring(2) : "soon do_" + line;
      script.append("%s 2>/dev/null && echo '%s'\n".formatted(call.replace("PID", "$pid"), line));
    }
    assertThat(cluster.root(script.toString()).lines()).containsSubsequence(lines);
  }
}
