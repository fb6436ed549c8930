package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Await;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** Limits that several jobs share. */
@Tag("limits")
class QuotasIT extends GuestCase {
  @Test
  void onlyTheUserWhoPassesTheQuotaLosesAProcess() {
    assumeTrue(
        Lab.quotaHoldsTheSum(),
        "Slurm's v2 tree has no cgroup per user, so the sum needs the service");
    cluster.config("User=alice UserMemoryQuota=400");
    Hogs bob = hog("bob", "bob", "--mem 400", 250);
    Hogs first = hog("alice", "first", "--mem 300", 140);
    Hogs second = hog("alice", "second", "--mem 300", 140);

    Running third = cluster.start("alice", "srun --mem 300 hog 160 third.go");

    Result victim = theOnlyVictim(first.srun(), second.srun(), third);
    Blamed.USER_QUOTA.forKillIn(victim).prints("400 MiB");
    assertThat(victim.told()).doesNotContain("--mem");
    bob.survive();
    assertNothingLeft();
  }

  @Test
  @Tag("no-service")
  void withNothingToWatchTheSumEachJobIsStillCappedAtTheQuota() {
    cluster.config("UserMemoryQuota=200");

    Result job = cluster.alice("srun --mem 800 hog 300").fails();

    Blamed.USER_QUOTA.forKillIn(job);
  }

  @Test
  void allJobsTogetherStayUnderTheNodesCapAndDaemonsLive() {
    cluster.setup("memory=no");
    cluster.config("AllJobsMemoryCap=500");
    String daemons = "pidof slurmd slurmctld munged";
    String before = cluster.root(daemons).output();
    Hogs first = hog("alice", "first", "", 180);
    Hogs second = hog("bob", "second", "", 180);

    Running third = cluster.start("alice", "srun hog 200 third.go");

    Result victim = theOnlyVictim(first.srun(), second.srun(), third);
    Blamed.NODE_CAP.forKillIn(victim).prints("500 MiB");
    assertThat(victim.told()).doesNotContain("--mem");
    assertThat(cluster.root(daemons).output()).isEqualTo(before);

    cluster.config("");
    cluster.alice("srun hog 550").succeeds();
  }

  private Result theOnlyVictim(Running... jobs) {
    Await.until("a job to die", () -> Stream.of(jobs).anyMatch(job -> !job.alive()));
    cluster.root("touch first.go second.go third.go");
    List<Result> failed =
        Stream.of(jobs).map(Running::finish).filter(r -> r.status() != 0).toList();
    assertThat(failed).hasSize(1);
    return failed.get(0);
  }
}
