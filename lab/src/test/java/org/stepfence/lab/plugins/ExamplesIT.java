package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The examples, as the package installs them. */
class ExamplesIT extends PluginCase {
  @Test
  void reniceKeepsToTheAdminsMinimum() {
    cluster.config("Plugin=" + EXAMPLES + "renice.jar");
    assertThat(cluster.alice("srun -n2 --renice=7 nice").succeeds().lines())
        .containsExactly("7", "7");
    assertThat(cluster.alice("srun --renice=-3 nice").prints("below this site's minimum").lines())
        .contains("0");

    cluster.config("Plugin=" + EXAMPLES + "renice.jar min=-5");
    assertThat(cluster.alice("srun --renice=-3 nice").succeeds().output()).isEqualTo("-3");
  }

  @Test
  void scratchIsPrivateAndGoesWithoutFollowingLinks() {
    cluster.root("mkdir -m 755 scratch kept && touch kept/file").succeeds();
    cluster.config("Plugin=" + EXAMPLES + "scratch.jar root=/lab/scratch");
    cluster.write(
        "/lab/job",
        "cd $SCRATCH && stat -c '%U %a' . && ln -s /lab/kept link && mkdir -p $'a/\\xff/c' && chmod 0 a");

    assertThat(cluster.alice("srun bash job").succeeds().output()).isEqualTo("alice 700");

    cluster.assertIdle();
    assertThat(cluster.root("find scratch kept -mindepth 1").output()).isEqualTo("kept/file");
    assertThat(cluster.slurmdLog()).doesNotContain("cannot remove");
  }

  @Test
  void aJarsPathMayHoldSpacesAndAccents() {
    cluster
        .root(
            "jar=$'/opt/caf\\xc3\\xa9 site/r.jar'; install -D -m 644 "
                + EXAMPLES
                + "renice.jar \"$jar\"\n"
                + "printf 'plugin = \"%s\" # ours\\r\\n' \"$jar\" >/etc/stepfence/plugin.conf")
        .succeeds();

    assertThat(cluster.alice("srun --renice=3 nice").succeeds().output()).isEqualTo("3");
  }

  @Test
  void projectRefusesASubmissionThatNamesNone() {
    cluster.config("Plugin=" + EXAMPLES + "project.jar known=climate, genome");

    for (String command : List.of("srun true", "salloc true", "sbatch --hold --wrap=true")) {
      cluster
          .alice(command)
          .fails()
          .prints("stepfence: ", "add --project= with one of climate, genome");
    }
    assertThat(cluster.root("squeue -h").output()).isEmpty();

    cluster.alice("sbatch -o out --project=genome --wrap='srun printenv PROJECT'").succeeds();
    cluster.awaitEmptyQueue();
    assertThat(cluster.root("cat out").output()).isEqualTo("genome");
  }

  @Test
  void aPluginWhoseJarIsMovedAwayIsNotPassedOver() {
    cluster.root("install -m 644 " + EXAMPLES + "project.jar /opt").succeeds();
    cluster.config("Plugin=/opt/project.jar known=climate");
    cluster.alice("srun --project=climate true").succeeds();

    cluster.root("mv /opt/project.jar /opt/project.away").succeeds();
    cluster.alice("srun touch ran").prints("launch failed");

    cluster.root("test ! -e ran").succeeds();
    assertThat(cluster.slurmdLog())
        .containsPattern("error: stepfence: .*/opt/project.jar.*the jar does not exist");
    cluster.root("mv /opt/project.away /opt/project.jar").succeeds();
    cluster.alice("srun --project=climate true").succeeds();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "_JAVA_OPTIONS=-Xms1g",
        "JAVA_TOOL_OPTIONS=-XX:+UseParallelGC",
        "JDK_JAVA_OPTIONS=-XX:+UseG1GC"
      })
  void aUsersJavaOptionsReachTheTaskAndNotAClientsHook(String variable) {
    cluster.config("Plugin=" + EXAMPLES + "project.jar known=climate");

    assertThat(cluster.alice(variable + " srun --project=climate env").succeeds().lines())
        .contains(variable);
  }
}
