package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Running;

/** Whatever a {@code required} plugin does wrong, only that job fails and the node stays idle. */
class ContainmentIT extends PluginCase {
  @Test
  void aFailureBeforeTheLaunchStartsNoTaskAndDrainsNoNode() throws IOException {
    cluster.config(install("Trouble"));

    for (String at :
        List.of(
            "prolog",
            "init-post-opt",
            "user-init",
            "task-init-privileged",
            "task-post-fork",
            "task-init")) {
      String options = "--trouble=exception --trouble-at=" + at;
      cluster
          .alice("srun -n2 %s touch ran".formatted(options))
          .fails()
          .prints("stepfence:", "trouble", "broken at");
      cluster.alice("sbatch -o %s.out %s --wrap='touch ran'".formatted(at, options)).succeeds();
    }
    cluster.alice("srun --trouble=refusal touch ran").fails().prints("not today");
    cluster.alice("srun --trouble=stack-overflow touch ran").fails().prints("StackOverflowError");

    cluster.assertIdle();
    cluster.root("test ! -e ran").succeeds();
    assertThat(cluster.root("grep -l 'stepfence:.*broken at' *.out").lines()).hasSize(6);
    assertThat(cluster.alice("srun echo fine").succeeds().output()).isEqualTo("fine");
  }

  @Test
  void aFailureAfterTheLaunchIsOnlyLogged() throws IOException {
    cluster.config(install("Trouble"));

    for (String at : List.of("task-exit", "exit", "epilog")) {
      cluster.alice("srun --trouble=exception --trouble-at=%s true".formatted(at)).succeeds();
    }

    cluster.assertIdle();
    assertThat(cluster.slurmdLog())
        .contains("broken at TASK_EXIT", "broken at EXIT", "broken at EPILOG");
  }

  @Test
  void aMissedDeadlineFailsTheJobAndNamesThePlugin() throws IOException {
    cluster.config(install("Trouble"));
    shimArgument("deadline=5");

    Running batch = cluster.start("alice", "sbatch -o out --trouble=hang --wrap='touch ran'");
    assertThat(cluster.alice("srun --trouble=hang touch ran").fails().told()).contains("trouble");

    batch.finish().succeeds();
    cluster.assertIdle();
    cluster.root("test ! -e ran && cat out").succeeds().prints("stepfence:", "trouble");
  }

  @Test
  void aStuckPluginHoldsUpNoOtherStepOfTheService() throws IOException {
    cluster.setup("host=service");
    cluster.config(install("Trouble"));
    Running stuck = cluster.start("alice", "srun --trouble=hang true");
    cluster.await("test -e hanging");

    cluster.start("bob", "srun -n2 true").finish().succeeds();

    assertThat(stuck.alive()).isTrue();
    cluster.root("rm hanging").succeeds();
    stuck.finish().succeeds();
    cluster.assertIdle();
  }

  @Test
  void aLaunchIsNotTriedAgainOnceAPluginHasSeenItsTasks() throws IOException {
    cluster.setup("host=service");
    cluster.config(install("Staller"));
    Running step = cluster.start("alice", "srun touch ran");
    cluster.await("test -s stalled");

    cluster
        .root(
            "kill -KILL $(lab-daemon pid stepfence) && lab-daemon stop stepfence"
                + " && lab-daemon start stepfence")
        .succeeds();

    step.finish().fails().prints("the node service went away; try again");
    cluster.assertIdle();
    assertThat(cluster.root("test ! -e ran && cat stalled").succeeds().lines()).hasSize(1);
  }

  @Test
  void anOptionalPluginsFailureCostsNoJob() throws IOException {
    cluster.config("Plugin=/opt/absent.jar optional=yes", install("Trouble") + " optional=yes");
    shimArgument("deadline=5");

    for (String kind : List.of("exception", "hang")) {
      assertThat(cluster.alice("srun --trouble=%s echo fine".formatted(kind)).succeeds().output())
          .isEqualTo("fine");
    }

    cluster.assertIdle();
    assertThat(cluster.slurmdLog()).contains("broken at TASK_POST_FORK");
  }

  @Test
  void aNodeFaultDrainsTheNodeOnPurpose() throws IOException {
    cluster.config(install("Trouble"));

    cluster.alice("sbatch --no-requeue --trouble=node-fault --wrap='touch ran'").succeeds();

    cluster.await("sinfo -h -p batch -o %T | grep -q drain");
    assertThat(cluster.slurmdLog()).contains("the fan has stopped");
    cluster.root("test ! -e ran").succeeds();
  }

  @Test
  void aJarThatOthersCanWriteIsRefused() throws IOException {
    cluster.setup("host=embedded");
    cluster.config(install("Trouble"));
    cluster.root("chmod 666 /opt/Trouble.jar").succeeds();

    expectAFailedLaunch();

    assertThat(cluster.slurmdLog()).contains("/opt/Trouble.jar", "chmod go-w");
    cluster.root("test ! -e ran").succeeds();
  }
}
