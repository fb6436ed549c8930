package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.google.gson.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.Fence;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Job;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** Who dies at a limit that several jobs share. */
@Tag("shared")
class SharedLimitsIT extends GuestCase {
  // Slurm sets memory.high on a job's own folder, which 26.05 names by its SLUID.
  private static final String STOP_LINES =
      "find /sys/fs/cgroup -regextype egrep -name memory.high ! -path '*/user/*'"
          + " ! -regex '.*/(job_[0-9]+|s[0-9A-Z]{13})/[^/]*'"
          + " -exec grep -vxH max {} +";
  private static final String SERVICE = "$(systemctl show -P MainPID stepfence)";

  @Test
  @Tag("shared-v1")
  void atTheCapTheNewcomerDiesAndIsToldWhatOthersHeld() {
    assumeService();
    cluster.config("AllJobsMemoryCap=600M");
    Hogs steady = hog("bob", "steady", "--mem 400", 300);
    Result newcomer = cluster.alice("srun -n4 --mem 400 hog 90 3").fails();
    steady.survive();

    Blamed.NODE_CAP.forKillIn(newcomer).prints("is shared", "1 other job held 30");
    assertThat(newcomer.told()).doesNotContain("bob", "job " + steadyJob());
    JsonObject kill = Records.of(cluster, newcomer.find("job (\\d+) step"), "kill").get(0);
    assertThat(kill.getAsJsonObject("sharing").getAsJsonArray("holders"))
        .extracting(holder -> holder.getAsJsonObject().get("job").getAsString())
        .contains(steadyJob());
  }

  private String steadyJob() {
    return cluster.root("squeue -h -t all -u bob -o %i | sort -n | tail -1").output();
  }

  @Test
  void atTheQuotaTheOlderJobThatGrowsDiesAndNotTheSmallNewOne() {
    assumeService();
    cluster.config("UserMemoryQuota=450M");
    Running grower =
        cluster.start("alice", "srun --mem 450 sh -c 'echo up; await grow; exec hog 440 20'");
    grower.awaitOutput("up");
    Hogs small = hog("alice", "small", "--mem 100", 30);
    cluster.root("touch grow");
    Result grown = grower.finish().fails();
    small.survive();
    Blamed.USER_QUOTA.forKillIn(grown);
    // On v1 the kernel may kill first, and then there is no choice to explain.
    if (!Lab.v1()) {
      grown.prints("its growth");
    }
  }

  @Test
  void aJobThatTheSiteKillsFirstDiesThoughItIsSteady() {
    assumeService();
    cluster.config("AllJobsMemoryCap=400M", "Partition=grid KillFirst=yes");
    Hogs filler = hog("bob", "filler", "-p grid --mem 300 --fence-oom=job", 200);
    cluster.alice("srun --mem 300 hog 250").succeeds();
    Blamed.NODE_CAP.forKillIn(filler.srun().finish().fails()).prints("KillFirst");
  }

  @Test
  @Tag("shared-v1")
  void aLiftedCapAndQuotaStayLifted() {
    cluster.config("AllJobsMemoryCap=300M UserMemoryQuota=250M");
    Job old = salloc("--mem 100");
    old.run("srun true").succeeds();
    Running running = cluster.start("alice", "srun --mem 100 sh -c 'echo up; await done'");
    running.awaitOutput("up");

    cluster.config("");
    Hogs large = hog("alice", "large", "--mem 500", 350);
    old.run("srun sleep 2").succeeds();
    cluster.root("touch done");
    running.finish().succeeds();
    Fence fence = large.fence();
    assertThat(fence.memoryOf(fence.jobFolder().getParent())).isEqualTo(Fence.UNLIMITED);
    large.survive();
  }

  @Test
  @Tag("outage")
  void theQuotaHoldsAStepThatReturnedToTheServiceAndOneThatStartedWithoutIt() {
    assumeService();
    cluster.setup("host=auto");
    cluster.config("UserMemoryQuota=300M");
    Hogs steady = hog("alice", "steady", "--mem 300", 150);
    cluster.root("systemctl stop stepfence").succeeds();

    Running grower =
        cluster.start(
            "alice",
            "srun --mem 300 sh -c 'echo up; await begin; hog -r begun 20 never & await grow; exec hog 250 60'");
    grower.awaitOutput("up");
    cluster.root("systemctl start stepfence").succeeds();
    cluster.awaitInLog("host: node service", 2);
    cluster.root("touch begin; await begun").succeeds();
    // v1 has no stop line, and an emulated service takes seconds to get going.
    if (Lab.v1()) {
      cluster.await("grep -x 999 begun/oom_score_adj");
    }
    cluster.root("touch grow").succeeds();
    Result grown = grower.finish().fails();
    steady.survive();
    Blamed.USER_QUOTA.forKillIn(grown);
  }

  @Test
  void whenTheVictimWaitsOnAFrozenFileSystemTheNextIsTaken(@TempDir Path scratch)
      throws IOException {
    assumeService();
    cluster.config("UserMemoryQuota=400M", "Partition=grid KillFirst=yes");
    Hogs steady = hog("alice", "steady", "--mem 300", 150);
    UnkillableIT.mountFileSystem(cluster, scratch);
    cluster.root("fsfreeze --freeze frozen").succeeds();
    Running stuck;
    try {
      stuck = cluster.start("alice", "srun -p grid --mem 300 hog -r frozen/link 100 60");
      cluster.await("pgrep -r D -x hog");
      Blamed.USER_QUOTA.forKillIn(cluster.alice("srun --mem 300 hog 280 20").fails());
      steady.survive();
    } finally {
      cluster.root("fsfreeze --unfreeze frozen; umount --lazy frozen");
    }
    Blamed.USER_QUOTA.forKillIn(stuck.finish().fails());
  }

  @Test
  void aJobThatDiesOfWhatEndedJobsLeftIsToldSo() {
    cluster.config("AllJobsMemoryCap=300M");
    try {
      cluster.alice("srun --mem 280 fallocate -l 240M /dev/shm/left.data").succeeds();

      Result victim = cluster.start("bob", "srun --mem 200 hog 100").finish().fails();

      Blamed.NODE_CAP
          .forKillIn(victim)
          .prints("have ended left 240 MiB", "Tell your admins")
          .neverPrints("--exclusive", "alice");
    } finally {
      cluster.root("rm -f /dev/shm/left.data");
    }
  }

  @Test
  @Tag("shared-v1")
  void aLateMessageSaysWhatEachSideHeldAtTheKill() {
    assumeService();
    cluster.config("AllJobsMemoryCap=400M");
    Running other = cluster.start("bob", "srun --mem 200 sh -c 'hog -v 120 free; await done'");
    other.awaitOutput("held");
    Running grower =
        cluster.start("alice", "srun --mem 400 sh -c 'echo up; await grow; hog 350; await done'");
    grower.awaitOutput("up");

    cluster.root("kill -STOP " + SERVICE).succeeds();
    try {
      cluster.root("touch grow");
      grower.awaitOutput("Killed");
      cluster.root("touch free");
      other.awaitOutput("hog 120 ok");
    } finally {
      cluster.root("kill -CONT " + SERVICE);
    }
    grower.awaitOutput("is shared");
    cluster.root("touch done");

    other.finish().succeeds();
    Result told = grower.finish();
    assertThat(Long.parseLong(told.find("this job held (\\d+) MiB"))).isBetween(250L, 285L);
    assertThat(Long.parseLong(told.find("1 other job held (\\d+) MiB"))).isBetween(105L, 130L);
  }

  @Test
  @Tag("outage")
  void theKernelIsPreparedBeforeANewcomerStartsAndAStoppedServiceLeavesNoLikelyVictim() {
    assumeService();
    assumeFalse(Lab.v1(), "v1 has no memory.high");
    cluster.config("AllJobsMemoryCap=300M");
    Hogs steady = hog("bob", "steady", "--mem 300", 281);
    // A lone job is looked at once a second, and counts as steady only once its growth was seen.
    cluster.root("sleep 2").succeeds();

    Running newcomer =
        cluster.start(
            "alice",
            "srun --mem 100 sh -c 'read s </proc/self/oom_score_adj; echo score $s; await done'");
    newcomer.awaitOutput("score 999");
    String preferred = "grep -sx 999 /proc/[0-9]*/oom_score_adj | grep .";
    cluster.await(preferred);
    cluster.root("systemctl stop stepfence").succeeds();

    cluster.root(preferred).fails();
    cluster.root("systemctl start stepfence && touch done").succeeds();
    newcomer.finish().succeeds();
    steady.survive();
  }

  @Test
  @Tag("outage")
  void noJobStaysThrottledWhenTheServiceDiesAndTheKernelsLimitStillHolds() {
    assumeService();
    assumeFalse(Lab.v1(), "v1 has no memory.high");
    cluster.config("AllJobsMemoryCap=400M UserMemoryQuota=380M");
    Hogs first = hog("alice", "first", "--mem 300", 100);
    Running grower =
        cluster.start("alice", "srun --mem 380 sh -c 'echo up; await grow; exec hog 330 60'");
    grower.awaitOutput("up");

    // The service and its helper at once, so that only the unit is left to lift the lines.
    cluster.await(STOP_LINES + " | grep .");
    cluster.root("systemctl kill -s KILL stepfence").succeeds();
    cluster.await("! " + STOP_LINES + " | grep .");
    assertThat(cluster.root("systemctl is-active stepfence").output()).isNotEqualTo("active");

    // A service that hangs is not systemd's to notice for a minute.
    cluster.await(STOP_LINES + " | grep .");
    cluster.root("kill -STOP " + SERVICE).succeeds();
    try {
      cluster.await("! " + STOP_LINES + " | grep .");
      assertThat(cluster.root("ps -o state= " + SERVICE).output()).isEqualTo("T");
      cluster.root("touch grow");
      cluster.await("dmesg | tail -5 | grep 'Killed process' && (($(pgrep -cx hog) == 1))");
    } finally {
      cluster.root("kill -CONT " + SERVICE);
    }
    cluster.root("touch first.go; pkill -x hog");
    assertThat(first.srun().finish().told() + grower.finish().told()).contains("was killed");
  }

  @Test
  @Tag("slow")
  void aJobWithinTheQuotaKeepsTheFileThatItMapsInItsCache() {
    assumeService();
    assumeFalse(Lab.v1() || Lab.ownTree(), "only Slurm's v2 tree has a stop line for each step");
    cluster.setup("slurm=PrologFlags=Contain");
    cluster.config("UserMemoryQuota=1000M");
    cluster.alice("truncate -s 760M mapped").succeeds();
    Hogs steady = hog("alice", "steady", "--mem 300", 100);
    String readAgain = "sed -n 's/^workingset_refault_file //p' /proc/vmstat";

    Result reader =
        cluster.alice(
            "srun --mem 900 sh -c "
                + Cluster.quote(
                    "for i in 1 2 3; do reread mapped 0; done; before=$(%1$s); reread mapped 0; reread mapped 0; echo again $(($(%1$s) - before))"
                        .formatted(readAgain)));

    steady.survive();
    assertThat(Long.parseLong(reader.succeeds().find("again (\\d+)"))).as("pages").isLessThan(1024);
  }

  @Test
  @Tag("outage")
  void anAdminsMemoryHighOnTheScopeStaysAlsoWhenTheServiceStops() {
    assumeService();
    assumeFalse(
        Lab.v1() || Lab.ownTree(), "only in Slurm's v2 tree is the cap on a cgroup of systemd's");
    cluster.config("AllJobsMemoryCap=500M");
    Hogs first = hog("bob", "first", "--mem 400", 10);
    Path scope = first.fence().jobFolder().getParent();
    String set = "systemctl set-property --runtime " + scope.getFileName() + " MemoryHigh=";
    String has = "grep -x $((%d << 20)) " + scope.resolve("memory.high");
    try {
      cluster.root(set + "490M").succeeds();
      Hogs second = hog("alice", "second", "--mem 400", 10);
      cluster.await(has.formatted(470));
      cluster.root("systemctl stop stepfence && " + has.formatted(490)).succeeds();

      cluster.root(set + "400M && systemctl start stepfence").succeeds();
      cluster.await("grep =line /run/stepfence/backstop");
      cluster.root(has.formatted(400)).succeeds();
      second.survive();
      cluster.await("! grep =line /run/stepfence/backstop");
      cluster.root(has.formatted(400)).succeeds();
    } finally {
      cluster.root(set + "infinity; systemctl start stepfence");
    }
    first.survive();
  }

  @Test
  void noFencedJobAnswersForTheGrowthOfOneThatIsOnlyWatched() {
    assumeService();
    assumeFalse(Lab.ownTree(), "a job that is only watched is outside our own tree");
    cluster.config("AllJobsMemoryCap=600M", "User=bob Enforce=no");
    Hogs first = hog("alice", "first", "--mem 320", 100);
    Hogs second = hog("alice", "second", "--mem 320", 100);

    Result watched = cluster.start("bob", "srun --mem 500 hog 450").finish();

    first.survive();
    second.survive();
    watched.fails().neverPrints("hog 450 ok");
  }
}
