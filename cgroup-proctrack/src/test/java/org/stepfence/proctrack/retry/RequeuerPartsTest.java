package org.stepfence.proctrack.retry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.accounting.slurm.SlurmCommand;

/** What {@link SlurmRequeuer} makes of Slurm's answers, and how it spares the user's rate limit. */
class RequeuerPartsTest {
  private static final String PARTITIONS =
      """
      PartitionName=plain QoS=N/A DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED TRES=cpu=8
      PartitionName=own QoS=short DefMemPerNode=UNLIMITED MaxMemPerNode=900 TRES=cpu=8
      PartitionName=free QoS=N/A DefMemPerCPU=10 MaxMemPerCPU=UNLIMITED TRES=cpu=8
      PartitionName=cpu QoS=N/A DefMemPerCPU=10 MaxMemPerCPU=100 TRES=cpu=8
      """;
  private static final String NODES =
      "plain;2000;8\nown;2000;8\nfree;500;8\nfree;2000;8\ncpu;2000;8\ncpu;500;64";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "plain      | 300  |",
        "plain      | 301  | the cluster has MaxMemPerNode=300",
        "own        | 900  |",
        "own        | 901  | partition own has MaxMemPerNode=900",
        "free       | 2000 |",
        "free       | 2001 | the largest node of partition free has 2000M",
        "cpu        | 800  |",
        "cpu        | 801  | partition cpu has MaxMemPerCPU=100, and no node with enough CPUs",
        "plain,own  | 900  |",
        "plain,own  | 901  | the cluster has MaxMemPerNode=300; partition own has MaxMemPerNode=900",
        "plain,new  | 9000 |"
      })
  void aPartitionsOwnLimitReplacesTheClusters(String partitions, long size, String objection) {
    ClusterLimits limits = ClusterLimits.parse("MaxMemPerNode           = 300", PARTITIONS, NODES);
    assertThat(
            limits.objection(
                List.of(partitions.split(",", -1)), new ClusterLimits.Need(size, size)))
        .isEqualTo(Optional.ofNullable(objection));
  }

  @ParameterizedTest
  @CsvSource({
    "AuthInfo                = (null), 120",
    "AuthInfo                = cred_expire=10, 10",
    "'AuthInfo  = cred_expire=10\nSchedulerParameters  = defer,requeue_delay=0', 0"
  })
  void theDelayOfARequeuedJobIsTheSites(String config, long seconds) {
    assertThat(ClusterLimits.parse(config, "", "").requeueDelay()).hasSeconds(seconds);
  }

  @ParameterizedTest
  @CsvSource({
    "1032;1030_2;1500, true",
    "1033;1030_3;1500, false",
    "1032;1030_2;1501, false",
    "1032;1030_[2-9];1500, false"
  })
  void onlyTheUsersOwnSingleJobIsFound(String start, boolean found) {
    String rest =
        ";RUNNING;1;0;1798897010;1;75M;4;4;1;cpu=4,mem=300M;5:00;batch;lab;normal;None;(null);;;gres/gpu:1;a&b;";
    Optional<JobView> job = JobView.parse(new Requeuer.OwnedJob(1032, 1500, 1500), start + rest);
    assertThat(job.isPresent()).isEqualTo(found);
    job.ifPresent(
        it ->
            assertThat(String.join(" ", it.shape()))
                .isEqualTo(
                    "--partition=batch --account=lab --qos=normal --nodes=1 --time=5:00 --constraint=a&b --gres=gpu:1"));
  }

  @Test
  void memoryIsReadInAnyUnitAndNotFromAGres() {
    assertThat(JobView.memoryIn("cpu=2,mem=1.50G,node=1")).hasValue(1536);
    assertThat(JobView.memoryIn("cpu=2,gres/gpumem=4G")).isEmpty();
  }

  @Test
  void aLimitOnManyJobsIsOneThatCertainlyApplies() {
    String qos =
        "QOS=a(1) GrpTRES=cpu=N(0),mem=N(0) MaxTRESPU=cpu=N(0),mem=100(0)\n"
            + "QOS=b(2) GrpTRES=cpu=N(0),mem=N(0) MaxTRESPU=cpu=4(0),mem=900(60)";
    assertThat(GroupLimits.ofQos("MaxTRESPU", qos)).hasValue(900);
    assertThat(GroupLimits.ofQos("GrpTRES", qos)).isEmpty();

    String associations =
        """
        Account=lab UserName= Partition= ID=3 GrpTRES=cpu=N(0),mem=800(0)
        Account=lab UserName=alice(1500) Partition= ID=4 GrpTRES=cpu=N(0),mem=500(0)
        Account=lab UserName=alice(1500) Partition=grid ID=5 GrpTRES=cpu=N(0),mem=20(0)
        Account=lab UserName=bob(1501) Partition= ID=6 GrpTRES=cpu=N(0),mem=10(0)
        """;
    assertThat(GroupLimits.ofAssociation(1500, "batch", associations)).hasValue(500);
    assertThat(GroupLimits.ofAssociation(1502, "batch", associations)).hasValue(800);
  }

  @Test
  void anAnswerIsSharedUnlessItIsTooOldForTheOneWhoAsks() throws IOException {
    Recent<String, String> recent = new Recent<>(Duration.ofHours(1));
    assertThat(recent.get("key", () -> "first")).isEqualTo("first");
    assertThat(recent.get("key", () -> "second")).isEqualTo("first");
    assertThat(recent.get("key", Duration.ZERO, () -> "third")).isEqualTo("third");
  }

  @Test
  void afterACallWithNoAnswerOnlyThatUsersCallsRest() throws IOException {
    UserTurns turns = new UserTurns(Duration.ofSeconds(1), Duration.ofHours(1));
    Recent.Question<String> silent =
        () -> {
          throw new SlurmCommand.NoAnswer("scontrol", Duration.ZERO);
        };
    assertThatIOException().isThrownBy(() -> turns.take(1500, silent));
    assertThatIOException()
        .isThrownBy(() -> turns.take(1500, () -> "made"))
        .withMessageContaining("holding up");
    assertThat(turns.take(1501, () -> "made")).isEqualTo("made");
  }
}
