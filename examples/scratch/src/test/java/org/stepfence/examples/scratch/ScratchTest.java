package org.stepfence.examples.scratch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.testkit.FakeJob;
import org.stepfence.testkit.FakeSlurm;
import org.stepfence.testkit.JobResult;

class ScratchTest {
  @RegisterExtension final FakeSlurm slurm = new FakeSlurm();
  @TempDir Path root;
  @TempDir Path elsewhere;

  @Test
  void theFolderIsPrivateAndGoesWithoutWhatItsLinksPointTo() throws IOException {
    Path kept = Files.writeString(elsewhere.resolve("kept"), "");

    JobResult job =
        job()
            .whileRunning(
                task -> {
                  Path scratch = Path.of(task.variable("SCRATCH").orElseThrow());
                  assertThat(Files.getPosixFilePermissions(scratch))
                      .isEqualTo(PosixFilePermissions.fromString("rwx------"));
                  Files.createSymbolicLink(
                      Files.createDirectory(scratch.resolve("a")).resolve("link"), elsewhere);
                })
            .run();

    assertThat(job.fate()).isEqualTo(JobResult.Fate.RAN);
    assertThat(root).isEmptyDirectory();
    assertThat(kept).exists();
  }

  @Test
  void aLeftoverInTheJobsPlaceIsNotInherited() throws IOException {
    Path kept = Files.writeString(elsewhere.resolve("kept"), "");
    Path place = Files.createSymbolicLink(root.resolve("1"), elsewhere);

    JobResult job = job().whileRunning(task -> assertThat(place).isEmptyDirectory()).run();

    assertThat(job.tasks().get(0).variable("SCRATCH")).contains(place.toString());
    assertThat(kept).exists();
  }

  @Test
  void aRootThatOthersCanWriteIsTheNodesFault() throws IOException {
    Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwxrwxrwx"));
    assertThat(job().run().fate()).isEqualTo(JobResult.Fate.NODE_FAULT);
    assertThat(root).isEmptyDirectory();
  }

  /** A job of the user who runs the test, who could give the folder to nobody else. */
  private FakeJob job() throws IOException {
    int uid = (Integer) Files.getAttribute(root, "unix:uid");
    int gid = (Integer) Files.getAttribute(root, "unix:gid");
    return slurm.load(Scratch.class, "root=" + root).srun().user("me", uid, gid);
  }
}
