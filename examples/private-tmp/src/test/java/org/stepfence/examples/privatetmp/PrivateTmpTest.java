package org.stepfence.examples.privatetmp;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.testkit.FakeJob;
import org.stepfence.testkit.FakeSlurm;
import org.stepfence.testkit.JobResult;
import org.stepfence.testkit.LaunchedTask.Bind;

class PrivateTmpTest {
  @RegisterExtension final FakeSlurm slurm = new FakeSlurm();
  @TempDir Path tmp;
  @TempDir Path shm;
  @TempDir Path elsewhere;

  @BeforeEach
  void load() {
    slurm.load(PrivateTmp.class, "tmp=" + tmp, "shm=" + shm, "squeue=" + elsewhere + "/squeue");
  }

  @Test
  void tasksShareTheJobsFoldersWhichGoWithIt() throws IOException {
    String own = ".private-tmp-node1/1/" + uid();

    JobResult job =
        job().tasks(2).whileRunning(task -> Files.writeString(tmp.resolve(own + "/f"), "")).run();

    assertThat(job.tasks())
        .hasSize(2)
        .allSatisfy(
            task ->
                assertThat(task.mounts())
                    .containsExactly(
                        new Bind(shm.resolve(own), Path.of("/dev/shm")),
                        new Bind(tmp.resolve(own), Path.of("/tmp"))));
    assertThat(tmp.resolve(".private-tmp-node1")).isEmptyDirectory();
    assertThat(shm.resolve(".private-tmp-node1")).isEmptyDirectory();
  }

  @Test
  void aLinkInTheParentsPlaceIsNotFollowedAndStopsNoJob() throws IOException {
    Files.createSymbolicLink(tmp.resolve(".private-tmp-node1"), elsewhere);

    JobResult job = job().whileRunning(task -> assertThat(elsewhere).isEmptyDirectory()).run();

    assertThat(job.fate()).isEqualTo(JobResult.Fate.RAN);
  }

  @Test
  void slurmdsStartRemovesOnlyTheFoldersOfJobsThatAreKnownToBeOver() throws IOException {
    job().run();
    Path over = Files.createDirectories(tmp.resolve(".private-tmp-node1/7"));
    Path running = Files.createDirectories(tmp.resolve(".private-tmp-node1/8"));

    squeue("exit 1");
    slurm.startSlurmd();
    assertThat(over).exists();
    assertThat(String.join("\n", slurm.log())).contains("squeue failed");

    squeue("echo 8");
    slurm.startSlurmd();
    assertThat(over).doesNotExist();
    assertThat(running).exists();
  }

  private void squeue(String script) throws IOException {
    Path file = Files.writeString(elsewhere.resolve("squeue"), "#!/bin/sh\n" + script);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  /** A job of the user who runs the test, who could give the folders to nobody else. */
  private FakeJob job() throws IOException {
    return slurm.srun().user("me", uid(), (Integer) Files.getAttribute(tmp, "unix:gid"));
  }

  private int uid() throws IOException {
    return (Integer) Files.getAttribute(tmp, "unix:uid");
  }
}
