package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.lab.Result;

/** A typo in the config costs no job, whatever restarts, and lets no job past a plugin. */
class LastGoodConfigIT extends FaultCase {
  private static final String PROJECT =
      "Plugin=/usr/share/stepfence/examples/project.jar known=physics";
  private static final String RUN = "srun --project=physics " + PRINT_LIMIT;

  /** As a reboot does, this loses all that stepfence has in memory and in /run. */
  private void forget(String host) {
    cluster.awaitEmptyQueue();
    cluster.root("lab-daemon stop stepfence && rm -rf /run/stepfence").succeeds();
    cluster.root(": >/var/log/stepfence.out").succeeds();
    cluster.setup("host=" + host);
  }

  @ParameterizedTest
  @ValueSource(strings = {"embedded", "service"})
  void jobsRunOnItAfterARebootAndOnlyTheAdminHearsOfTheTypo(String host) {
    cluster.setup("host=" + host);
    cluster.config("JobMemoryCapPerNode=51", PROJECT);
    cluster.alice(RUN).succeeds();
    cluster.root("stepfence metrics").prints("stepfence_config_valid 1");

    cluster.config("JobMemoryCapPerNode=lots", PROJECT);
    forget(host);

    Result step = cluster.alice(RUN).succeeds().neverPrints("plugin.conf");
    assertThat(step.output()).isEqualTo("51");
    cluster.alice("srun touch ran").fails();
    cluster.root("test ! -e ran").succeeds();
    cluster.assertIdle();
    String log = host.equals("service") ? "stepfence.out" : "slurm/node1.log";
    cluster.root("cat /var/log/" + log).prints("the last good config stays in force", "lots");
    cluster.root("stepfence check --config-only").fails().prints("lots");
    cluster.root("stepfence status").succeeds().prints("last good config stays in force", "lots");
    cluster.root("stepfence metrics").prints("stepfence_config_valid 0");
    assertThat(cluster.root("stat -c '%U %a' /var/lib/stepfence{,/*}").lines())
        .containsExactly("root 700", "root 600");

    cluster.config("JobMemoryCapPerNode=52", PROJECT);
    assertThat(cluster.alice(RUN).succeeds().output()).isEqualTo("52");
  }

  @ParameterizedTest
  @ValueSource(strings = {"embedded", "service"})
  void aNewPluginWhoseJarIsMissingIsNotPassedOver(String host) {
    cluster.setup("host=" + host);
    cluster.config("JobMemoryCapPerNode=51");
    cluster.alice("srun true").succeeds();

    cluster.config("JobMemoryCapPerNode=51", "Plugin=/opt/absent.jar");

    expectAFailedLaunch();
    cluster.root("test ! -e ran").succeeds();
    assertThat(loggedErrors()).anyMatch(line -> line.contains("the jar does not exist"));
  }
}
