package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.Native;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.lab.Running;

/** A plugin's libraries, threads, output and jar, which must fare alike in both hosts. */
class LoadingIT extends PluginCase {
  @ParameterizedTest
  @ValueSource(strings = {"embedded", "service"})
  void aPluginMayBundleAnotherJnaAcrossReloads(String host) throws Exception {
    cluster.setup("host=" + host);
    Path jna = Path.of(Native.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    String line = new Workshop(cluster, work).install("Bundler", jna);

    for (int version = 0; version < 3; version++) {
      cluster.config(line, "# version " + version);
      cluster.alice("srun true").succeeds().prints("its own JNA says 7.0");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"embedded", "service"})
  void allThatAPluginWritesDuringAStepIsInSlurmdsLog(String host) throws IOException {
    cluster.setup("host=" + host);
    cluster.config(install("Chatter"));

    assertThat(cluster.alice("srun true").succeeds().output()).isEmpty();

    cluster.awaitEmptyQueue();
    assertThat(cluster.slurmdLog())
        .containsSubsequence(
            "out of the hook",
            "err of the hook",
            "log of the hook",
            "out of the thread",
            "err of the thread",
            "log of the thread",
            "no newline");
  }

  @ParameterizedTest
  @ValueSource(strings = {"embedded", "service"})
  void aLaunchWaitsForAJarThatIsBeingCopied(String host) {
    cluster.setup("host=" + host);
    cluster.config("Plugin=/opt/renice.jar");
    cluster.root("install -m 644 %srenice.jar /opt".formatted(EXAMPLES)).succeeds();
    cluster.alice("sbatch --hold -o out --renice=3 --wrap=nice").succeeds();

    // The copy stays unfinished, but alive, until the job has started.
    cluster
        .root(
            """
        head -c 100 %1$srenice.jar >/opt/renice.jar
        scontrol release $(squeue -h -o %%i) &
        until [[ $(squeue -h -o %%T) != PENDING ]]; do touch /opt/renice.jar; sleep 0.1; done
        sleep 1
        cp %1$srenice.jar /opt/renice.jar
        """
                .formatted(EXAMPLES))
        .succeeds();

    cluster.assertIdle();
    assertThat(cluster.root("cat out").output()).isEqualTo("3");
  }

  @Test
  void checkAndEveryJobNameWhatAStaticInitializerThrew() throws IOException {
    cluster.setup("host=service");
    cluster.config(install("Unlicensed"));

    for (int job = 0; job < 2; job++) {
      cluster.alice("srun true").fails().prints("'unlicensed'", "the licence has run out");
    }
    cluster
        .root("stepfence check --config-only")
        .fails()
        .prints("/opt/Unlicensed.jar", "the licence has run out");
    cluster.assertIdle();
  }

  @Test
  void aClientAndAnEmbeddedJvmLoadAndUnloadOnce() throws IOException {
    cluster.setup("host=embedded");
    cluster.config(install("Sharer") + " tag=a");

    cluster.alice("srun -n2 true").succeeds().prints("1 thread");

    assertThat(cluster.root("cat life-alice").lines()).containsExactly("load a", "unload a");
    cluster.awaitEmptyQueue();
    cluster.await("grep -q unload life-root");
    assertThat(cluster.root("cat life-root").lines()).containsExactly("load a", "unload a");
  }

  @Test
  void theServiceUnloadsAfterAConfigsLastStepAndAtItsStop() throws IOException {
    cluster.setup("host=service");
    String line = install("Sharer");
    cluster.config(line + " tag=old leak=yes");
    Running old =
        cluster.start("alice", "srun sh -c 'touch up; while [ -e up ]; do sleep 0.1; done'");
    cluster.await("test -e up");
    cluster.config(line + " tag=new");

    cluster.alice("srun true && srun true").succeeds();
    assertThat(cluster.root("cat life-root").lines()).containsExactly("load old", "load new");

    cluster.root("rm up").succeeds();
    old.finish().succeeds();
    cluster.await("grep -q \"plugin 'sharer' left.*courier\" /var/log/stepfence.out");
    cluster.awaitEmptyQueue();
    cluster.root("lab-daemon stop stepfence && lab-daemon start stepfence").succeeds();
    assertThat(cluster.root("cat life-root").lines())
        .containsExactly("load old", "load new", "unload old", "unload new");
  }
}
