package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/**
 * A node's fault gives one line with the cause and the fix, and plugstack.conf decides the rest.
 */
class NodeFaultsIT extends FaultCase {
  private static final String FAKE_JAVA =
      "mkdir -p /lab/jdk/lib/server && echo 'JAVA_VERSION=\"%s\"' >/lab/jdk/release";

  private void expectOneLine(String cause, String fix) {
    cluster.root(": >/var/log/slurm/node1.log").succeeds();
    expectAFailedLaunch();
    cluster.assertIdle();
    assertThat(loggedErrors()).singleElement().asString().contains(cause, fix);
    cluster.root("test ! -e ran").succeeds();
  }

  @Test
  void aWrongJvm() {
    cluster.setup("host=embedded");
    shimArgument("jvm=/lab/jdk");
    expectOneLine("jvm=/lab/jdk: No such file", "Java 17 or later");

    cluster.root(FAKE_JAVA.formatted("11.0.2")).succeeds();
    expectOneLine("too old", "Java 17 or later");

    cluster.root(FAKE_JAVA.formatted("21")).succeeds();
    expectOneLine("libjvm.so", "reinstall it");

    // A real JVM that misses its own files would end slurmstepd.
    String copy = "cd $(dirname $(readlink -f /usr/bin/java))/..; cp --parents %s /lab/jdk";
    cluster.root(copy.formatted("lib/server/libjvm.so")).succeeds();
    expectOneLine("libjava.so", "reinstall it");

    cluster.root(copy.formatted("lib/libjava.so")).succeeds();
    expectOneLine("libjimage.so", "reinstall it");

    cluster.root(copy.formatted("lib/libjimage.so")).succeeds();
    expectOneLine("lib/modules", "reinstall it");

    cluster.root("touch /lab/jdk/lib/modules").succeeds();
    expectOneLine("lib/modules is missing or damaged", "reinstall it");
  }

  @Test
  void aMissingJar() {
    cluster.setup("host=embedded");
    String jar = "/usr/lib/stepfence/lib/spank-bridge.jar";
    cluster.root("mv %1$s %1$s.away".formatted(jar)).succeeds();
    try {
      expectOneLine("the JVM did not start", "the jars in /usr/lib/stepfence/lib");
    } finally {
      cluster.root("mv %1$s.away %1$s".formatted(jar)).succeeds();
    }
  }

  @Test
  void aBrokenConfigOrArgument() {
    cluster.setup("host=embedded");
    cluster.config("# fine", "SwapCapp=1G");
    expectOneLine("plugin.conf:2", "SwapCap");

    switchHost("servise");
    expectOneLine("host=servise", "auto, embedded or service");
  }

  @Test
  void aForcedServiceThatIsNotRunning() {
    cluster.setup("host=embedded");
    switchHost("service");
    shimArgument("deadline=3");

    expectOneLine("cannot reach the node service", "systemctl start stepfence");
  }

  @Test
  void underOptionalTheJobRunsAndUnderRequiredABatchJobDrainsTheNode() {
    cluster.setup("host=embedded", "need=optional");
    shimArgument("jvm=/nowhere");
    assertThat(cluster.alice("srun echo ran").succeeds().output()).isEqualTo("ran");
    cluster.assertIdle();
    assertThat(loggedErrors()).hasSize(1);

    cluster.root("sed -i s/^optional/required/ /etc/slurm/plugstack.conf").succeeds();
    cluster.alice("sbatch --no-requeue --wrap 'touch ran'").succeeds();

    cluster.await("sinfo -h -p batch -o %T | grep -q drain");
    cluster.root("test ! -e ran").succeeds();
  }
}
