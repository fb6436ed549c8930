package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** What an ordinary user cannot do to root's JVM. */
class ServiceGuardsIT extends FaultCase {
  private static final String CONNECT =
      "perl -MIO::Socket::UNIX -e 'my $s = IO::Socket::UNIX->new(Peer => \"%s\") or die \"$!\\n\"; print \"greeting of \", 0 + read($s, my $b, 13)'"
          .formatted(SOCKET);

  @Test
  void aUserCanNeitherReachTheServiceNorWriteItsState() {
    cluster.setup("host=service");
    cluster.root(CONNECT).succeeds().prints("greeting of 13");

    cluster.alice(CONNECT).fails().prints("Permission denied");
    for (String folder :
        List.of("/run/stepfence", "/var/cache/stepfence", "/usr/lib/stepfence/lib")) {
      cluster.alice("touch " + folder + "/mine").fails().prints("Permission denied");
    }
    cluster.alice("stepfence serve").fails().prints("stepfence: cannot serve", "as root");
  }

  @Test
  void theServiceChecksItsPeerEvenWhereAnAdminOpenedTheFolder() {
    cluster.setup("host=service");
    cluster.root("chmod 755 /run/stepfence; chmod 666 " + SOCKET).succeeds();
    try {
      cluster.alice(CONNECT).prints("greeting of 0");
      cluster.await("grep -q 'refused a connection from user alice' /var/log/stepfence.out");
    } finally {
      cluster.root("chmod 700 /run/stepfence; chmod 600 " + SOCKET).succeeds();
    }
  }

  @Test
  void neitherAUsersEnvironmentNorTheirFolderNorTmpReachesTheEmbeddedJvm() {
    cluster.setup("host=embedded");
    String flag = "-Xlog:gc:file=/lab/obeyed";
    String settings =
        "echo +NoSuchFlag >.hotspotrc; export JAVA_TOOL_OPTIONS=%1$s _JAVA_OPTIONS=%1$s JDK_JAVA_OPTIONS=%1$s JAVA_HOME=/lab CLASSPATH=/lab STEPFENCE_JAVA_HOME=/lab; "
            .formatted(flag);

    Running step =
        cluster
            .start(
                "alice",
                settings
                    + "srun sh -c 'echo $PPID >stepd; echo limit $STEPFENCE_JOB_MEM; await go'")
            .awaitOutput("limit 200");

    cluster.root("test ! -e obeyed").succeeds();
    Result files =
        cluster.root(
            "cd /proc/$(<stepd); cat maps; for t in $(grep -l 'VM Thread' task/*/comm); do echo cwd $(readlink ${t%comm}cwd); ls -l ${t%comm}fd; done");
    files.prints("libjvm.so", "cwd /\n", "cgroup-proctrack.jar");
    // A Slurm from --slurm may itself lie below a folder with such a name.
    String slurm = System.getProperty("lab.slurm", "/usr") + "/";
    assertThat(files.output().replace(" " + slurm, " /")).doesNotContain("/tmp/", "/lab/");
    release();
    step.finish().succeeds();
  }

  @Test
  void aConfigThatAUserCanWriteIsRefused() {
    cluster.setup("host=embedded");
    cluster.config("SwapCap=0");
    cluster.root("chown alice /etc/stepfence/plugin.conf").succeeds();

    expectAFailedLaunch();

    assertThat(loggedErrors()).singleElement().asString().contains("plugin.conf", "chown");
    cluster.root("test ! -e ran").succeeds();
  }
}
