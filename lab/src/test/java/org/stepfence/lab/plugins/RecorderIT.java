package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.lab.Lab;

/** Java sees the hooks and items that a plain C plugin sees in the same jobs. */
class RecorderIT extends PluginCase {
  private static final String BY_C = "/var/tmp/recorded-by-c";
  private static final String BY_JAVA = "/var/tmp/recorded-by-java";

  @AfterEach
  void unloadThePlainPlugin() {
    cluster.root("rm -f /etc/slurm/plugstack.conf.d/recorder.conf /etc/stepfence/plugin.conf");
    cluster.root("lab-daemon stop slurmd; lab-daemon start slurmd").succeeds();
  }

  @ParameterizedTest
  @ValueSource(strings = {"embedded", "service"})
  void everyHookFiresAndEveryItemIsEqual(String host) throws Exception {
    cluster.setup("host=" + host, "nodes=2", "slurm=PrologFlags=Contain");
    cluster.root("lab-daemon stop slurmd").succeeds();
    installRecorders();
    cluster.root("lab-daemon start slurmd").succeeds();
    cluster.await(
        "grep -q '^slurmd init' " + BY_JAVA + " && SLURMD_NODENAME=node1 scontrol show slurmd");

    cluster
        .alice(
            """
        ODD=$'caf\\xe9 \\n=' salloc -N2 -n4 -c2 --mem=500 srun -n3 -c1 --mem=300 -W0 \
          sh -c 'case $SLURM_PROCID in 1) exit 3;; 2) kill -9 $$;; esac' $'\\xff' '' 'a b'
        """)
        .fails();
    cluster.alice("sbatch --array=7 -n2 --wrap='srun -n1 --exact true'").succeeds();
    cluster.awaitEmptyQueue();
    cluster.root("lab-daemon stop slurmd").succeeds();

    List<String> byJava = recorded(BY_JAVA);
    assertThat(byJava).containsExactlyInAnyOrderElementsOf(recorded(BY_C));
    assertThat(byJava.stream().map(RecorderIT::event).distinct())
        .containsExactlyInAnyOrder(
            "allocator init",
            "allocator init_post_opt",
            "allocator exit",
            "local init",
            "local init_post_opt",
            "local local_user_init",
            "local exit",
            "slurmd init",
            "slurmd slurmd_exit",
            "job_script job_prolog",
            "job_script job_epilog",
            "remote init",
            "remote init_post_opt",
            "remote user_init",
            "remote task_init_privileged",
            "remote task_post_fork",
            "remote task_init",
            "remote task_exit",
            "remote exit");
    assertThat(String.join("\n", byJava))
        .contains(
            "job-mem=500 step-mem=300",
            "node=1",
            ",%ff,,a%20b,",
            "ODD=caf%e9%20%0a=,",
            "status=768",
            "status=9",
            "_7 ",
            "step=batch",
            "step=extern");
  }

  @Test
  void theOrderIsTheOneThatTheTestKitKeeps() throws Exception {
    installRecorders();

    // Rank 1 outlives rank 0, and srun the step, so that the order is a fixed one.
    cluster
        .alice(
            "srun -n2 --epilog=%s sh -c '[ $SLURM_PROCID = 0 ] || %s'"
                .formatted(script(until("remote exit")), until("remote task_exit")))
        .succeeds();
    cluster.awaitEmptyQueue();

    List<String> order = recorded(BY_JAVA).stream().map(RecorderIT::eventAndTask).toList();
    List<String> kept =
        Files.readAllLines(
            Lab.CHECKOUT.resolve("plugin-testkit/src/test/resources/slurm-order.txt"));
    // Inside the tasks, hooks race with each other and with task_post_fork.
    assertThat(
            recorded(BY_C).stream()
                .map(RecorderIT::event)
                .filter(e -> e.startsWith("remote"))
                .filter(e -> !e.endsWith("privileged")))
        .containsExactlyElementsOf(
            kept.stream()
                .filter(e -> e.startsWith("remote") && !e.contains("privileged"))
                .map(e -> e.replaceFirst(" \\d$", ""))
                .toList());
    // The epilog races with srun's exit.
    for (String either : List.of("local exit", "job_script job_epilog")) {
      assertThat(order.stream().filter(e -> !e.equals(either)))
          .containsExactlyElementsOf(kept.stream().filter(e -> !e.equals(either)).toList());
    }
  }

  private static String until(String event) {
    return "until grep -q \"^%s \" %s; do sleep 0.05; done".formatted(event, BY_JAVA);
  }

  private String script(String text) {
    cluster.write("/lab/script", "#!/bin/sh\n" + text + "\n");
    cluster.root("chmod 755 /lab/script").succeeds();
    return "/lab/script";
  }

  private void installRecorders() throws IOException, InterruptedException {
    new Workshop(cluster, work).installC("recorder", "/opt/recorder.so");
    cluster
        .root("for f in %s %s; do install -m 666 /dev/null $f; done".formatted(BY_C, BY_JAVA))
        .succeeds();
    cluster.config(install("Recorder"));
    cluster.write("/etc/slurm/plugstack.conf.d/recorder.conf", "required /opt/recorder.so\n");
  }

  private List<String> recorded(String file) {
    // What srun says to the shim is gone once the shim has read it.
    return cluster.root("cat " + file).succeeds().lines().stream()
        .map(line -> line.replaceAll("SLURM_STEPFENCE_(SRUN|PER_CPU)=[^,]*,", ""))
        .toList();
  }

  private static String event(String line) {
    return line.substring(0, line.indexOf(" version="));
  }

  private static String eventAndTask(String line) {
    Matcher task = Pattern.compile(" task=(\\d+)").matcher(line);
    return event(line) + (task.find() ? " " + task.group(1) : "");
  }
}
