package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Running;

/** Which JVM serves a step, and with which config. */
class HostsIT extends FaultCase {
  private String limit() {
    return cluster.alice("srun -Q " + PRINT_LIMIT).succeeds().output();
  }

  @Test
  void autoUsesTheServiceWhenItAnswersAndAStaleSocketBlocksNothing() {
    cluster.setup("host=auto");
    assertThat(limit()).isEqualTo("200");
    assertThat(cluster.slurmdLog()).contains("host: node service").doesNotContain("embedded");
    cluster.root("cat /var/log/stepfence.out").neverPrints("warm-up");
    cluster.root("stepfence serve").fails().prints("another 'stepfence serve' is running");

    killService();
    cluster.root("test -S " + SOCKET).succeeds();
    assertThat(limit()).isEqualTo("200");
    assertThat(cluster.slurmdLog()).contains("host: embedded JVM (no node service is running)");

    cluster.root("lab-daemon start stepfence; : >/var/log/slurm/node1.log").succeeds();
    assertThat(limit()).isEqualTo("200");
    assertThat(cluster.slurmdLog()).contains(".0] stepfence: host: node service");
  }

  @Test
  void aShimSaysThatTheServiceSpeaksAnotherVersionAndEmbeds() {
    cluster.setup("host=embedded");
    switchHost("auto");
    cluster.write(
        "/lab/newer.pl",
        """
        use IO::Socket::UNIX;
        unlink $ARGV[0];
        my $server = IO::Socket::UNIX->new(Local => $ARGV[0], Listen => 5) or die;
        $| = 1; print "listening\\n"; alarm 120;
        while (my $shim = $server->accept) { read $shim, my $hello, 13; print $shim pack 'NCq>', 9, 0, 99 }
        """);
    cluster
        .start(
            "root",
            "mkdir -p -m 700 /run/stepfence; echo $$ >mock.pid; exec perl newer.pl " + SOCKET)
        .awaitOutput("listening");
    try {
      assertThat(limit()).isEqualTo("200");
      assertThat(cluster.slurmdLog()).contains("embedded JVM (the node service speaks protocol 99");
    } finally {
      cluster.root("kill $(<mock.pid)");
    }
  }

  @Test
  void aChangedConfigHoldsForTheNextJobAndTheServiceKeepsTheLastGoodOne() {
    cluster.setup("host=service");
    int cap = 50;
    for (String host : List.of("embedded", "service", "service")) {
      switchHost(host);
      cluster.config("JobMemoryCapPerNode=" + ++cap);
      assertThat(limit()).isEqualTo(Integer.toString(cap));
    }

    cluster.config("JobMemoryCapPerNode=lots");

    assertThat(limit()).isEqualTo(Integer.toString(cap));
    cluster
        .root("cat /var/log/stepfence.out")
        .prints("the last good config stays in force", "lots");
    cluster.assertIdle();
  }

  @Test
  void theLastGoodConfigLetsNoJobPastAPluginThatTheShimLeftOut() {
    cluster.setup("host=service");
    String install = "install -m 644 /usr/share/stepfence/examples/project.jar /opt/project.jar";
    cluster.config("Plugin=/opt/project.jar known=physics");
    for (String mishap : List.of("rm", "chmod 666")) {
      cluster.root(install).succeeds();
      cluster.alice("srun --project=physics true").succeeds();
      cluster.root(mishap + " /opt/project.jar; : >/var/log/slurm/node1.log").succeeds();

      expectAFailedLaunch();

      cluster.assertIdle();
      cluster.root("test ! -e ran").succeeds();
      assertThat(loggedErrors())
          .anyMatch(line -> line.contains("differ on Plugin=/opt/project.jar"));
    }
  }

  @Test
  void aStaleArchiveOfClassesCostsNoJob() {
    cluster.setup("host=embedded");
    String jar = "/usr/lib/stepfence/lib/plugin-api.jar";
    cluster.root("touch -r %1$s was && touch %1$s".formatted(jar)).succeeds();
    try {
      assertThat(limit()).isEqualTo("200");
    } finally {
      cluster.root("touch -r was " + jar).succeeds();
    }
  }

  @Test
  void theServiceTellsSystemdThatItIsReadyAndAlive() {
    cluster.setup("host=embedded");
    String listen =
        "perl -MIO::Socket::UNIX -e '$| = 1; alarm 120; my $s = IO::Socket::UNIX->new(Local => \"/lab/notify\", Type => SOCK_DGRAM);"
            + " for (1, 2) { $s->recv(my $state, 99); print \"$state \", -S \"%s\" ? \"serving\\n\" : \"early\\n\" }'";
    Running systemd = cluster.start("root", "rm -f " + SOCKET + "; " + listen.formatted(SOCKET));

    cluster.root("await notify; NOTIFY_SOCKET=/lab/notify lab-daemon start stepfence").succeeds();

    assertThat(systemd.finish().lines()).containsExactly("READY=1 serving", "WATCHDOG=1 serving");
    cluster.root("lab-daemon stop stepfence; test ! -e " + SOCKET).succeeds();
  }
}
