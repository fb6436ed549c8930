package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** Every kind of memory counts against the job that holds it, and against no other. */
@Tag("measure")
class MeasureIT extends GuestCase {
  /** A user's command, with the limit on locked memory that sites with InfiniBand have. */
  private Result locking(String command) {
    return cluster.root(
        "ulimit -l unlimited; setpriv --reuid alice --regid alice --init-groups " + command);
  }

  private static long mebibytes(Result result, String kind) {
    return Long.parseLong(result.find("(\\d+) MiB " + kind));
  }

  @ParameterizedTest
  @CsvSource({"locked, locked files", "tables, kernel memory"})
  @Tag("measure-v1")
  void atTheCapTheJobThatFillsItDiesWhateverItsKindOfMemory(String kind, String name) {
    assumeService();
    cluster.config("AllJobsMemoryCap=600M");
    Hogs steady = hog("bob", "steady", "--mem 300", 220);
    Result grower = locking("srun --mem 500 sh -c 'sleep 3; exec grab " + kind + " 450 5'");
    steady.survive();

    Blamed.NODE_CAP.forKillIn(grower.fails());
    assertThat(mebibytes(grower, name)).isBetween(300L, 390L);
    assertThat(Long.parseLong(grower.find("this job held (\\d+) MiB"))).isBetween(300L, 390L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"locked", "tables", "pipes", "sockets"})
  void theQuotaHoldsEveryKindOfMemory(String kind) {
    assumeService();
    cluster.config("UserMemoryQuota=300M");
    Hogs steady = hog("alice", "steady", "--mem 300", 180);
    Result grower = locking("srun --mem 280 grab " + kind + " 200 20");
    steady.survive();
    Blamed.USER_QUOTA.forKillIn(grower.fails());
  }

  @Test
  @Tag("measure-v1")
  void lockedFilesBringTheSignalAndAreNamedInStatusAndAtTheKill() {
    String script =
        "trap 'echo signalled' USR1; grab -r locked locked 150 never & await locked; await seen;"
            + " grab -s 100 plain 80 & until wait; do :; done";
    cluster.write("/lab/script", script);
    Running job =
        cluster.start(
            "root",
            "ulimit -l unlimited; setpriv --reuid alice --regid alice --init-groups"
                + " srun --mem 200 --fence-signal=USR1@80% --fence-oom=step bash script");
    cluster.root("await locked").succeeds();
    assertThat(mebibytes(cluster.root("stepfence status"), "locked files")).isBetween(148L, 152L);
    cluster.root("touch seen");

    Result told = job.finish().fails().prints("Sent SIGUSR1", "signalled");
    assertThat(told.output().indexOf("signalled")).isLessThan(told.output().indexOf("was killed"));
    assertThat(mebibytes(told, "locked files")).isBetween(148L, 152L);
  }

  @Test
  void memoryThatWasGivenBackBringsNoSignalUntilItIsUsedAgain() {
    String srun = "srun --mem 300 --fence-signal=USR1@70% grab ";
    cluster.alice(srun + "freed 250 2").succeeds().neverPrints("stepfence");
    cluster.alice(srun + "reused 250 60").fails().prints("Sent SIGUSR1");
  }

  @Test
  void hugePagesAreNamedAsOutsideTheLimit() {
    cluster.root("sync; echo 3 >/proc/sys/vm/drop_caches; sysctl vm.nr_hugepages=160").succeeds();
    try {
      Running job = cluster.start("alice", "srun --mem 100 --fence-report grab huge 300 seen");
      job.awaitOutput("held");
      cluster.root("stepfence status").prints("300 MiB huge pages outside the limit");
      // A report's samples are a second apart.
      cluster.root("sleep 2; touch seen");
      job.finish().succeeds().prints("300 MiB of huge pages outside the limit");
    } finally {
      cluster.root("sysctl vm.nr_hugepages=0");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"memfd", "tmpfs"})
  void theServiceKillsTheWriterAndNotItsLargerParent(String kind) {
    assumeService();
    assumeFalse(Lab.v1(), "on v1 the kernel may kill first");
    cluster.config("UserMemoryQuota=300M");
    Hogs steady = hog("alice", "steady", "--mem 300", 150);
    Result grower =
        cluster.alice(
            "srun --mem 280 sh -c 'hog 20 end & timeout 100 grab -s 20 %s 250 60; touch end; wait $!'"
                .formatted(kind));
    steady.survive();
    Blamed.USER_QUOTA.forKillIn(grower).prints("'grab' of rank 0 was killed", "hog 20 ok");
    assertThat(grower.told()).containsOnlyOnce("was killed").doesNotContain("/dev/shm");
  }

  @Test
  void aListOfProcessesCountsTheirSharedPagesOnce() {
    Result job =
        cluster.alice(
            "srun --mem 150 sh -c 'hog -r held -c 3 80 end & await held; hog 200; touch end; wait'");
    long listed =
        Pattern.compile("\\) (\\d+) MiB")
            .matcher(job.find("largest processes here: (.*)"))
            .results()
            .mapToLong(size -> Long.parseLong(size.group(1)))
            .sum();
    assertThat(listed).isBetween(90L, 150L);
  }

  @Test
  void workersWithoutAHandlerOutliveTheSignalThatTheirParentCatches() {
    cluster.write(
        "/lab/pool.py",
        """
        import multiprocessing, os, signal, time
        def work(done):
            done.wait()
        done = multiprocessing.Event()
        workers = [multiprocessing.Process(target=work, args=(done,)) for _ in range(2)]
        for worker in workers:
            worker.start()
        caught = []
        signal.signal(signal.SIGUSR1, lambda *_: caught.append(True))
        held = bytearray(b"x") * (120 << 20)
        while not caught:
            time.sleep(0.1)
        time.sleep(0.5)
        print("alive", [worker.is_alive() for worker in workers], flush=True)
        for worker in workers:
            worker.kill()
        """);
    cluster
        .alice("srun --mem 200 --fence-signal=USR1@50% python3 pool.py")
        .succeeds()
        .prints("alive [True, True]");
  }

  @Test
  @Tag("measure-v1")
  void aJobThatKeepsItsMemoryInATmpfsAndGrowsInBurstsKillsNoNeighbour() {
    assumeService();
    cluster.config("AllJobsMemoryCap=500M");
    Hogs steady = hog("bob", "steady", "--mem 300", 280);
    try {
      Result bursts =
          cluster.alice(
              "srun --mem 400 sh -c 'head -c 190M /dev/zero >/dev/shm/burst;"
                  + " sleep 4; echo score of neighbour $(cat steady.0/oom_score_adj);"
                  + " for i in $(seq 12); do hog 100; done'");
      steady.survive();
      // The next burst can come between two looks of the service, so the kernel must know who is
      // next.
      bursts
          .prints("score of neighbour 0", "was killed", "the node's cap")
          .neverPrints("hog 100 ok");
    } finally {
      cluster.root("rm -f /dev/shm/burst");
    }
  }

  @Test
  void aSparedJobGetsItsOwnScoreBackAlsoWhenTheServiceStops() {
    assumeService();
    cluster.config("AllJobsMemoryCap=300M");
    Running near =
        cluster.start(
            "alice",
            "srun --mem 250 choom -n 300 -- sh -c 'ln -s /proc/$$ shell; for i in 1 2; do await grow$i;"
                + " grab -s 10 plain 130 shrink$i; done; await end'");
    String score = "grep -x %d shell/oom_score_adj";
    cluster.await(score.formatted(300));
    Hogs steady = hog("bob", "steady", "--mem 300", 150);
    cluster.root("touch grow1");
    cluster.await(score.formatted(999));
    cluster.root("touch shrink1");
    // On v1 the likely victim has its score from half of a small limit on.
    steady.survive();
    cluster.await(score.formatted(300));

    Hogs second = hog("bob", "second", "--mem 300", 150);
    cluster.root("touch grow2");
    cluster.await(score.formatted(999));
    cluster.root("systemctl stop stepfence && " + score.formatted(300)).succeeds();
    cluster.root("systemctl start stepfence && touch shrink2 end").succeeds();
    near.finish().succeeds();
    second.survive();
  }

  @Test
  void theWarningCountsAllOfAUsersJobsAgainstTheQuota() {
    assumeTrue(Lab.quotaHoldsTheSum(), "only the node service adds up the jobs in Slurm's v2 tree");
    cluster.config("UserMemoryQuota=300M WarnAt=80%");
    Hogs first = hog("alice", "first", "--mem 300", 130);
    Hogs second = hog("alice", "second", "--mem 300", 130);
    second.srun().awaitOutput("in use by your jobs");
    first.release().succeeds();
    second.release().succeeds().prints("of the user's quota of 300 MiB");
  }

  @Test
  @Tag("measure-v1")
  void aSuspendedVictimDiesAtOnceAndTheJobThatGrowsLives() {
    assumeService();
    assumeFalse(Lab.ownTree(), "Slurm freezes a job only in its own cgroups");
    cluster.config("AllJobsMemoryCap=300M", "Partition=grid KillFirst=yes");
    Hogs filler = hog("bob", "filler", "-p grid --mem 300", 200);
    cluster.root("scontrol suspend " + filler.jobId()).succeeds();
    String job = filler.jobId();
    cluster.await(filler.stopped());
    Result grower =
        cluster.alice(
            "srun --mem 300 sh -c 'hog -r most 88 end & await most; grab -s 700 plain 14 && touch end; wait $!'");
    cluster.root("scontrol resume " + job);
    grower.succeeds().neverPrints("killed");
    Blamed.NODE_CAP.forKillIn(filler.srun().finish().fails());
  }
}
