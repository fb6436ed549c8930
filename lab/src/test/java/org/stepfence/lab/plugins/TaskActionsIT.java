package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Running;

/** What a plugin can do inside a task and beside it, as far as that needs no cgroup. */
class TaskActionsIT extends PluginCase {
  @BeforeEach
  void handyman() throws IOException {
    cluster.config(install("Handyman"));
  }

  @Test
  void mountsAreTheTasksAloneAndTheFolderIsEnteredAfterThem() {
    cluster.alice("mkdir -p from/below to small; touch from/below/file").succeeds();

    assertThat(
            cluster
                .alice(
                    "srun --do-bind=/lab/from:/lab/to --do-tmpfs=/lab/small --do-chdir=/lab/to/below bash -c 'echo $PWD *; head -c 2M /dev/zero 2>&1 >/lab/small/f; findmnt -no OPTIONS /lab/small'")
                .output())
        .contains("/lab/to/below file", "No space left", "nosuid,nodev");
    assertThat(cluster.root("find to small -mindepth 1").output()).isEmpty();
  }

  @Test
  void rootFollowsNoLinkToOrFromAMount() {
    cluster.alice("mkdir -p real/in; ln -s /etc link; ln -s real way").succeeds();

    for (String option :
        List.of(
            "bind=/lab/real:/lab/link",
            "bind=/lab/link:/lab/real",
            "bind=/lab/way/in:/lab/real",
            "tmpfs=/lab/way/in")) {
      cluster
          .alice("srun --do-" + option + " touch ran")
          .fails()
          .prints("a symbolic link is on the way");
    }
    cluster.alice("srun --do-tmpfs=/lab/real/../../etc touch ran").fails().prints("without ..");
    cluster
        .alice("srun --do-tmpfs=/lab/none touch ran")
        .fails()
        .prints("/lab/none", "does not exist");
    cluster.alice("srun --do-chdir=/root touch /lab/ran").fails().prints("cannot start in /root");
    cluster.root("test ! -e ran").succeeds();
    cluster.assertIdle();
  }

  @Test
  void thePolicyAndTheOomScoreAreSet() {
    cluster
        .alice(
            "srun --do-idle --do-score=321 bash -c 'chrt -p $$; cat /proc/self/oom_score_adj; ls -l /proc/$$/fd'")
        .prints("SCHED_IDLE", "321")
        .neverPrints("oom_score_adj");
    cluster.alice("srun --do-root-score=-1000 true").fails().prints("use -999 to 1000");
  }

  @Test
  void aHelperIsTheUsersWithNothingOfOurs() {
    String identity = cluster.alice("srun id").succeeds().output();

    cluster
        .alice(
            "MINE=yes srun --do-run='id; echo $MINE in $PWD, score $(</proc/$$/oom_score_adj); ls /proc/self/fd | xargs; grep -E \"^(CapPrm|SigBlk)\" /proc/self/status | cut -f2 | sort -u; exit 7' --do-last='echo at the end' true")
        .succeeds()
        .prints(
            "helper: Exited[code=7]",
            identity,
            "yes in /lab, score 0",
            ": 0 1 2 3\n",
            ": 0000000000000000\nstepfence: helper",
            "at the end");
  }

  @Test
  void aHelperEndsAtItsDeadlineOrWithTheStep() {
    cluster
        .alice("srun --do-seconds=1 --do-run='echo so far; sleep 987 & sleep 987' true")
        .succeeds()
        .prints("helper: late", "so far");
    cluster
        .alice("srun --do-run='head -c 9M /dev/zero' true")
        .succeeds()
        .prints("code=0], 65536 bytes");
    cluster.alice("srun --do-start='touch up; sleep 987 & exec sleep 987' await up").succeeds();
    cluster.await("! pgrep -fx 'sleep 987'");
    assertThat(cluster.slurmdLog()).doesNotContain("the helper '");

    cluster
        .alice("srun --do-program=/no/such true")
        .fails()
        .prints("cannot run '/no/such': No such file");
    Running step = cluster.start("alice", "srun --do-start='echo broken; exit 3' await go");
    cluster.await(
        "grep -q 'the helper .* failed: Exited.code=3., after printing: broken' /var/log/slurm/node1.log");
    cluster.root("touch go").succeeds();
    step.finish().succeeds();
    cluster.assertIdle();
  }
}
