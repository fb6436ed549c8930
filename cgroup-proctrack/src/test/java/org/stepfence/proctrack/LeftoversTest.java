package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.stepfence.accounting.StepRecord;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.config.Lines;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.launch.Sweep;
import org.stepfence.proctrack.launch.Sweeper;
import org.stepfence.proctrack.leftovers.Remover;
import org.stepfence.proctrack.leftovers.Remover.Removal;
import org.stepfence.proctrack.query.QueryNames;

/** A temporary folder stands in for /dev/shm, and the fake kernel lists the segments. */
class LeftoversTest {
  private static final long ALICE = 1500;
  private static final long BOB = 1501;

  @TempDir Path folder;
  private FakeNode node;
  private Path shm;
  private final List<String> segments = new ArrayList<>();
  private Remover.Allocations controller = (uid, nodes) -> false;

  @BeforeEach
  void needRoot() throws IOException {
    assumeTrue(Files.getAttribute(folder, "unix:uid").equals(0), "only root can give files away");
  }

  private void boot(Ways way, String config) throws IOException {
    node = way.node(folder, config);
    shm = Files.createDirectory(folder.resolve("shm"));
  }

  private void bootRemoving() throws IOException {
    boot(Ways.OWN_V2, "Leftovers=remove");
  }

  private static Path give(Path file, long uid) throws IOException {
    return Files.setAttribute(file, "unix:uid", (int) uid, LinkOption.NOFOLLOW_LINKS);
  }

  private Path file(String name, long uid, int mebibytes) throws IOException {
    return give(Files.write(shm.resolve(name), new byte[mebibytes << 20]), uid);
  }

  private Path subfolder(String name, long uid, String mode) throws IOException {
    Path made = Files.createDirectory(shm.resolve(name));
    return give(Files.setPosixFilePermissions(made, PosixFilePermissions.fromString(mode)), uid);
  }

  private void segment(int id, long owner, long creator, int attached, long mebibytes) {
    segments.add(
        String.format(
            Locale.ROOT,
            "  0 %d   600 1 7 7 %d %d 9 %d 9 0 0 1000 %d 0",
            id,
            attached,
            owner,
            creator,
            mebibytes << 20));
    node.kernel.put(
        Path.of("/proc/sysvipc/shm"),
        " key shmid perms size cpid lpid nattch uid gid cuid cgid atime dtime ctime rss swap\n"
            + String.join("\n", segments));
  }

  private FakeStep start(long job, long uid, StepId id) {
    return node.step(job, 100, 0, 100)
        .with(
            it -> {
              it.uid = uid;
              it.stepId = id;
            })
        .start();
  }

  private FakeStep start(long job, long uid) {
    return start(job, uid, new StepId.Numbered(0));
  }

  private void end(FakeStep step, long inJob, long onNode) {
    node.use(step.fence.jobCgroup(), 0, inJob, 0);
    node.use(root(step), 0, onNode, 0);
    step.end();
  }

  private static Path root(FakeStep step) {
    return ((FencedStep) step.fence).layout().memory().root();
  }

  private List<Long> recorded(long job) throws IOException {
    return node.records(job).stream()
        .map(entry -> ((StepRecord) entry).leftBytes())
        .map(bytes -> bytes == null ? 0 : bytes >> 20)
        .toList();
  }

  private List<String> held() {
    return node.command.leftovers.held(uid -> true).stream()
        .map(held -> held.uid() + ": " + held.size() + ", job " + held.lastJob())
        .toList();
  }

  private Sweep sweep(boolean dryRun) {
    return node.sweeper()
        .sweep(
            true,
            new Sweeper.SlurmController() {
              @Override
              public List<Job> over(List<Job> jobs) {
                return jobs;
              }

              @Override
              public boolean hasJob(long uid, Set<String> nodes) throws IOException {
                return controller.hasJob(uid, nodes);
              }
            },
            dryRun);
  }

  private List<String> files() throws IOException {
    try (Stream<Path> all = Files.walk(shm)) {
      return all.skip(1).map(file -> shm.relativize(file).toString()).toList();
    }
  }

  @Test
  void whoLeftNothingCausesNoWalkAndAStatusStepNeverDoes() throws IOException {
    boot(Ways.OWN_V2, "");
    FakeStep left = start(1, ALICE);
    file("left", ALICE, 3);
    end(left, 3, 3);
    FakeStep watching = node.step(2, 100, 0, 100);
    watching.slurm.command = List.of(QueryNames.COMMAND);
    watching.slurm.variables.put(QueryNames.VARIABLE, "0");
    // A walk starts with the list of segments, and cannot get past this one.
    node.kernel.put(Path.of("/proc/sysvipc/shm"), "key shmid\nx x");
    assertThatThrownBy(this::held).isInstanceOf(RuntimeException.class);

    assertThat(QueryNames.jobsOf(node.command.jobs(), BOB, Optional.empty()).status().nodes())
        .isEmpty();
    watching.start();
    assertThat(Threads.until(Duration.ofMinutes(1), () -> !watching.told.isEmpty())).isTrue();
    assertThat(watching.output()).startsWith(QueryNames.LINE);
  }

  @Test
  void aKillDoesNotGoByTheWalkForAnotherUsersKill() throws IOException {
    boot(Ways.OWN_V2, "");
    for (int i = 0; i < 1001; i++) {
      file("empty" + i, ALICE, 0);
    }
    ageShm();
    assertThat(node.command.leftovers.isInFiles(ALICE, 3 << 20)).isFalse();

    file("new", BOB, 3);
    ageShm();

    assertThat(node.command.leftovers.isInFiles(BOB, 3 << 20)).isTrue();
  }

  @Test
  void aFileThatWasRemovedRightAfterAKillStillCounts() throws IOException {
    boot(Ways.OWN_V2, "");
    file("gone", ALICE, 3);
    ageShm();

    Files.delete(shm.resolve("gone"));

    assertThat(node.command.leftovers.isInFiles(ALICE, 3 << 20)).isTrue();
  }

  private void ageShm() throws IOException {
    Files.setLastModifiedTime(shm, FileTime.fromMillis(0));
  }

  @ParameterizedTest
  @EnumSource
  void whatAJobLeftIsRecordedAndHeldByItsOwnerUntilItIsDeleted(Ways way) throws IOException {
    boot(way, "");
    FakeStep first = start(1, ALICE);
    Path one = file("one", ALICE, 4);
    Path two = file("two", ALICE, 2);
    end(first, 6, 6);
    FakeStep second = start(2, BOB);
    segment(5, BOB, BOB, 0, 30);
    end(second, 30, 36);
    end(start(3, BOB), 0, 36);

    assertThat(recorded(1)).containsExactly(6L);
    assertThat(recorded(2)).containsExactly(30L);
    assertThat(recorded(3)).containsExactly(0L);
    assertThat(node.records(1).get(0).lines()).anyMatch(line -> line.contains("left 6 MiB"));
    assertThat(sweep(false).leftovers()).isEmpty();
    assertThat(held()).containsExactly("1500: 6 MiB, job 1", "1501: 30 MiB, job 2");

    Files.delete(one);
    node.use(root(first), 0, 32, 0);
    assertThat(held()).containsExactly("1500: 2 MiB, job 1", "1501: 30 MiB, job 2");
    Files.delete(two);
    sweep(false);
    file("from a login", ALICE, 3);
    assertThat(held()).containsExactly("1501: 30 MiB, job 2");
  }

  @ParameterizedTest
  @CsvSource({"4096, 4", "65536, 7"})
  void theFilesSizeCountsWhereTheCgroupsFigureMayLagBehindIt(long pageSize, long mebibytes)
      throws IOException {
    boot(Ways.OWN_V2, "");
    node.kernel.setPageSize(pageSize);
    FakeStep step = start(1, ALICE);
    node.store
        .job("node1", 1)
        .save(
            new JobState(ALICE, Instant.EPOCH, Lines.rules("").forNode("node1"), Optional.empty()));
    file("data", ALICE, 7);
    end(step, 4, 4);

    assertThat(recorded(1)).containsExactly(mebibytes);
  }

  @Test
  void aJobsFigureOutlivesItsCgroupAndFallsWhenALaterStepDeletes() throws IOException {
    boot(Ways.OWN_V2, "");
    FakeStep first = start(1, ALICE);
    node.store
        .job("node1", 1)
        .save(
            new JobState(ALICE, Instant.EPOCH, Lines.rules("").forNode("node1"), Optional.empty()));
    Path early = file("early", ALICE, 4);
    end(first, 4, 4);
    FakeStep second = start(1, ALICE, new StepId.Numbered(1));
    file("late", ALICE, 2);
    end(second, 2, 6);
    FakeStep third = start(1, ALICE, new StepId.Numbered(2));
    Files.delete(early);
    end(third, 0, 2);

    assertThat(recorded(1)).containsExactly(4L, 6L, 2L);
    assertThat(held()).containsExactly("1500: 2 MiB, job 1");
  }

  @ParameterizedTest
  @EnumSource
  void nothingIsLeftWhileAnotherStepOfTheJobRuns(Ways way) throws IOException {
    boot(way, "");
    FakeStep script = start(1, ALICE, StepId.Special.BATCH);
    file("staged", ALICE, 4);
    end(start(1, ALICE), 4, 4);
    assertThat(held()).isEmpty();

    end(script, 4, 4);
    assertThat(recorded(1)).containsExactly(0L, 4L);
  }

  @Test
  void aJobWhoseSlurmstepdDiedIsCountedByTheSweep() throws IOException {
    boot(Ways.OWN_V2, "");
    FakeStep step = start(1, ALICE);
    file("data", ALICE, 4);
    node.use(step.fence.jobCgroup(), 0, 4, 0);
    node.use(root(step), 0, 4, 0);
    step.crash();
    sweep(false);
    assertThat(held()).containsExactly("1500: 4 MiB, job 1");
  }

  @Test
  void onlyTheUsersOwnFilesGoAndNoLinkIsFollowed() throws IOException {
    bootRemoving();
    Path outside = give(Files.createDirectory(folder.resolve("outside")), ALICE);
    Path precious = give(Files.createFile(outside.resolve("precious")), ALICE);
    give(Files.createSymbolicLink(shm.resolve("link"), outside), ALICE);
    subfolder("own", ALICE, "rwx------");
    Files.createLink(shm.resolve("twin"), file("own/data", ALICE, 2));
    subfolder("mixed", ALICE, "rwxrwxrwx");
    file("mixed/alice", ALICE, 0);
    file("mixed/bob", BOB, 0);
    subfolder("public", 0, "rwxrwxrwx");
    file("public/alice", ALICE, 0);
    subfolder("site", 0, "rwxr-xr-x");
    subfolder("site/alice", ALICE, "rwx------");
    file("site/alice/data", ALICE, 0);
    file("root", 0, 0);
    start(1, ALICE).end();

    assertThat(sweep(true).leftovers()).singleElement().extracting(Removal::files).isEqualTo(7L);
    assertThat(files()).hasSize(13);
    assertThat(sweep(false).leftovers().get(0).line(false)).contains("removed 2 MiB", "7 files");
    assertThat(files())
        .containsExactlyInAnyOrder("mixed", "mixed/bob", "public", "site", "site/alice", "root");
    assertThat(precious).exists();
    assertThat(node.sweeper().remover().hasDue()).isFalse();
  }

  @Test
  void onlyUnattachedSegmentsThatTheUserMadeAndOwnsGo() throws IOException {
    bootRemoving();
    segment(1, ALICE, ALICE, 0, 8);
    segment(2, ALICE, ALICE, 1, 8);
    segment(3, BOB, BOB, 0, 8);
    segment(4, ALICE, 0, 0, 8);
    segment(5, 0, ALICE, 0, 8);
    start(1, ALICE).end();

    assertThat(sweep(false).leftovers().get(0).line(false)).endsWith("1 SysV segment: 'shmid 1'");
    assertThat(node.removedSegments).containsExactly(1);
    assertThat(node.sweeper().remover().hasDue()).as("the attached one waits").isTrue();
  }

  @Test
  void filesStayUntilTheUsersLastJobAndProcessAreGone() throws IOException {
    bootRemoving();
    node.config += "\nNode=node2 Enforce=no";
    Path data = file("data", ALICE, 0);
    FakeStep unfenced = node.step(2, 100, 0, 100).with(it -> it.nodeName = "node2").start();
    unfenced.tasks.forEach(task -> node.kernel.exit(task.pid()));
    node.kernel.put(Path.of("/proc/" + unfenced.stepd + "/status"), "Uid:\t0\t0\t0\t0");
    start(1, ALICE).end();
    sweep(false);
    assertThat(data).as("with a job on the machine's other node").exists();

    unfenced.end();
    long login = node.kernel.spawn();
    sweep(false);
    assertThat(data).as("with a process").exists();

    node.kernel.exit(login);
    long slurmd = node.kernel.spawn();
    node.kernel.put(Path.of("/proc/" + slurmd + "/status"), "Name:\tslurmd\nUid:\t0\t0\t0\t0");
    node.kernel.put(Path.of("/proc/" + slurmd + "/cmdline"), "slurmd\0-D\0-N\0node3\0");
    controller = (uid, nodes) -> uid == ALICE && nodes.contains("node3");
    sweep(false);
    assertThat(data).as("with a job in its prolog").exists();

    controller =
        (uid, nodes) -> {
          throw new IOException("no answer");
        };
    assertThat(sweep(false).isComplete()).isFalse();
    assertThat(data).as("in doubt").exists();

    controller = (uid, nodes) -> false;
    sweep(false);
    assertThat(data).doesNotExist();
  }

  @Test
  void aUserWhoIsExemptedAfterTheJobsEndKeepsTheFiles() throws IOException {
    boot(Ways.OWN_V2, "Leftovers=remove\nUser=1501 Leftovers=report");
    Path data = file("data", ALICE, 0);
    start(1, ALICE).end();

    node.config = "Leftovers=remove\nUser=1501,1500 Leftovers=report";
    sweep(false);

    assertThat(data).exists();
  }

  @Test
  void whatChangedAfterTheUserWasFoundAwayWaitsForTheNextSweep() throws IOException {
    bootRemoving();
    Path data = file("data", ALICE, 0);
    start(1, ALICE).end();
    assertThat(node.sweeper().remover().sweep(controller, Instant.EPOCH, true, false)).isEmpty();
    assertThat(data).exists();
    sweep(false);
    assertThat(data).doesNotExist();
  }

  @Test
  void aJobThatStartsWhileTheControllerAnswersKeepsItsUsersFiles() throws IOException {
    bootRemoving();
    Path data = file("data", ALICE, 0);
    start(1, ALICE).end();
    controller =
        (uid, nodes) -> {
          FakeStep starting = start(2, ALICE);
          starting.tasks.forEach(task -> node.kernel.exit(task.pid()));
          node.kernel.put(Path.of("/proc/" + starting.stepd + "/status"), "Uid:\t0\t0\t0\t0");
          return false;
        };
    sweep(false);
    assertThat(data).exists();
  }

  @Test
  void theControllerIsAskedEverLessOftenAboutAnIdleAllocation() throws IOException {
    bootRemoving();
    file("data", ALICE, 0);
    start(1, ALICE).end();
    List<Long> calls = new ArrayList<>();
    Instant ended = Instant.now();
    for (int second = 0; second < 7_200; second += 30) {
      node.sweeper()
          .remover()
          .sweep((uid, nodes) -> calls.add(uid), ended.plusSeconds(second), false, false);
    }
    assertThat(calls).hasSizeBetween(12, 30);
  }

  @ParameterizedTest
  @CsvSource({
    "0, Leftovers=remove",
    "999, Leftovers=remove",
    "64030, Leftovers=remove",
    "1500, Leftovers=remove Enforce=no",
    "1500, User=1501 Leftovers=remove",
    "1500, Leftovers=report"
  })
  void theseKeepTheirFiles(long uid, String config) throws IOException {
    boot(Ways.OWN_V2, config);
    Path data = file("data", uid, 0);
    start(1, uid).end();
    sweep(false);
    assertThat(data).exists();
  }

  @Test
  void aRemovalThatIsDueWaitsOnceTheKeyIsGone() throws IOException {
    bootRemoving();
    Path data = file("data", ALICE, 0);
    start(1, ALICE).end();
    node.config = "";
    sweep(false);
    assertThat(data).exists();
  }

  @Test
  void anEmbeddedStepAsksForASweepOnlyIfThereIsSomethingToRemove() throws IOException {
    bootRemoving();
    Path request = folder.resolve("run/leftovers/sweep");
    file("other", BOB, 0);
    start(1, ALICE).end();
    assertThat(request).doesNotExist();
    file("data", ALICE, 0);
    start(2, ALICE).end();
    assertThat(request).exists();
  }

  @Test
  void theLogIsOneShortLineWhateverTheFilesAreCalled() throws IOException {
    bootRemoving();
    for (int i = 0; i < 300; i++) {
      file(i + "\n\033[2J" + "x".repeat(200), ALICE, 0);
    }
    start(1, ALICE).end();
    assertThat(sweep(false).leftovers().get(0).line(false))
        .contains("\\x0a\\x1b[2J")
        .doesNotContain("\n", "\033")
        .endsWith("and 290 more")
        .hasSizeLessThan(1_200);
    assertThat(files()).isEmpty();
  }

  @Test
  void aFifoAndANameThatIsNotTextGoToo() throws IOException, InterruptedException {
    bootRemoving();
    String make = "mkfifo fifo && mkdir \"$(printf '\\377')\" && chown 1500 *";
    assertThat(new ProcessBuilder("sh", "-c", make).directory(shm.toFile()).start().waitFor())
        .isZero();
    start(1, ALICE).end();
    assertThat(sweep(false).leftovers().get(0).files()).isEqualTo(2);
    assertThat(files()).isEmpty();
  }

  @Test
  void aTreeThatIsTooDeepIsReportedAndTheRestGoes() throws IOException {
    bootRemoving();
    for (int depth = 1; depth < 140; depth++) {
      subfolder("d/".repeat(depth), ALICE, "rwx------");
    }
    Path data = file("data", ALICE, 0);
    start(1, ALICE).end();
    assertThat(sweep(false).leftovers().get(0).line(false)).contains("1 would not go");
    assertThat(data).doesNotExist();
  }
}
