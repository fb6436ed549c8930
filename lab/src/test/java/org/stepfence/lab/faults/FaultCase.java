package org.stepfence.lab.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.lab.Lab;
import org.stepfence.lab.NativeCase;
import org.stepfence.lab.Running;

/** What the tests of faults share. */
abstract class FaultCase extends NativeCase {
  static final String SERVICE = "$(lab-daemon pid stepfence)";
  static final String SOCKET = "/run/stepfence/service.sock";
  static final String PRINT_LIMIT = "printenv STEPFENCE_JOB_MEM";

  @TempDir Path work;

  /** Adds one of the shim's own arguments, which go before the rules. */
  void shimArgument(String argument) {
    cluster
        .root("sed -i 's|spank_stepfence.so|& %s|' /etc/slurm/plugstack.conf".formatted(argument))
        .succeeds();
  }

  /** Undone by the next setup. */
  void switchHost(String host) {
    cluster
        .root("sed -i 's/host=[a-z]*/host=%s/' /etc/slurm/plugstack.conf".formatted(host))
        .succeeds();
  }

  /** Builds lab/faults/gate.c for the cluster's Slurm. */
  void installGate() throws IOException, InterruptedException {
    String[] version = cluster.root("sinfo -V").find(" (\\d+\\.\\d+)").split("\\.", -1);
    int number = Integer.parseInt(version[0]) << 16 | Integer.parseInt(version[1]) << 8;
    Path gate = work.resolve("gate.so");
    String source = Lab.CHECKOUT.resolve("lab/faults/gate.c").toString();
    Process compiler =
        new ProcessBuilder(
                "cc",
                "-Wall",
                "-Wextra",
                "-Werror",
                "-shared",
                "-fPIC",
                "-DSLURM_VERSION=" + number,
                "-o",
                gate.toString(),
                source)
            .redirectErrorStream(true)
            .start();
    String output = new String(compiler.getInputStream().readAllBytes(), UTF_8);
    assertThat(compiler.waitFor()).as(output).isZero();
    cluster.copy(gate, "/opt/gate.so");
  }

  /** Starts alice's command, and returns once its slurmstepd is about to give us the hook. */
  Running holdBefore(String hook, String command) {
    cluster
        .root(
            "rm -f held go; : >/var/log/slurm/node1.log; echo required /opt/gate.so %s >/etc/slurm/plugstack.conf.d/gate.conf"
                .formatted(hook))
        .succeeds();
    Running running = cluster.start("alice", command);
    cluster.root("await held").succeeds();
    return running;
  }

  void release() {
    cluster.root("touch go").succeeds();
  }

  void killService() {
    cluster.root("kill -KILL " + SERVICE + " && lab-daemon stop stepfence").succeeds();
  }

  /** The lines that stepfence wrote to slurmd's log as errors. */
  List<String> loggedErrors() {
    return cluster.slurmdLog().lines().filter(line -> line.contains("error: stepfence:")).toList();
  }
}
