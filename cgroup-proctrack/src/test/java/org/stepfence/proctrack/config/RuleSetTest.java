package org.stepfence.proctrack.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Size;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;
import org.stepfence.proctrack.config.RuleSet.Subject;
import org.stepfence.proctrack.plan.Planner;
import org.stepfence.proctrack.plan.Planner.Allocation;
import org.stepfence.proctrack.plan.Planner.ExistingLimits;
import org.stepfence.proctrack.plan.Request;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.HostList;
import org.stepfence.spi.Slurm;

class RuleSetTest {
  private int controllerCalls;

  private final Subject alice =
      new Subject() {
        @Override
        public String nodeName() {
          return "node07";
        }

        @Override
        public long uid() {
          return 1500;
        }

        @Override
        public List<Long> gids() {
          return List.of(1500L, 44L);
        }

        @Override
        public Optional<String> userName() {
          return Optional.of("alice");
        }

        @Override
        public Set<String> groupNames() {
          return Set.of("alice", "video");
        }

        @Override
        public boolean hasAllocatedMemory() {
          return false;
        }

        @Override
        public Optional<Size> requestedMemory() {
          return Optional.of(Size.ofMebibytes(100));
        }

        @Override
        public String partition() {
          return record().partition();
        }

        @Override
        public Optional<String> account() {
          return record().account();
        }

        @Override
        public Optional<String> qos() {
          return record().qos();
        }

        @Override
        public Slurm.Cpus cpus() {
          return new Slurm.Cpus(record().cpusOnNode(), FakeRecord.GRID.totalCpus());
        }

        private JobRecord record() {
          controllerCalls++;
          return FakeRecord.GRID;
        }
      };

  private Optional<Long> cap(String config) {
    return Lines.rules(config)
        .forJob(alice)
        .get(Setting.JOB_MEMORY_CAP_PER_NODE)
        .map(Size::mebibytes);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      User=bob,alice | true
      User=1500 | true
      User=Alice | false
      Group=video | true
      Group=44 | true
      Group=audio | false
      partition=grid | true
      Partition=batch | false
      Account=Physics | true
      QOS=normal | false
      Node=node[01-16] | true
      Node=node[1-16] | false
      User=alice Partition=grid Node=node07 | true
      User=alice Partition=batch | false
      """)
  void aLineHoldsForJobsThatMatchAllItsSelectors(String selectors, boolean matches) {
    assertThat(cap(selectors + " JobMemoryCapPerNode=1G").isPresent()).isEqualTo(matches);
  }

  @Test
  void aNodeHasACaseForEachLineThatPicksSomeOfItsJobs() {
    String config =
        """
        MaxProcesses=100
        User=alice MaxProcesses=200
        Node=node07 MaxProcesses=300
        Node=node08 User=bob MaxProcesses=400
        Node=node[07-08] Partition=grid MaxProcesses=500
        Group=video MaxProcesses=600
        """;
    assertThat(Lines.rules(config).casesOn("node07").cases())
        .map(job -> job.get(Setting.MAX_PROCESSES).orElseThrow().toString())
        .as("a later line for the whole node overrides alice's")
        .containsExactly("300", "300", "500", "600");
  }

  @Test
  void matchingLinesOverridePlainOnesAndLaterLinesEarlierOnes() {
    assertThat(cap("User=alice JobMemoryCapPerNode=1\nJobMemoryCapPerNode=2")).contains(1L);
    assertThat(cap("JobMemoryCapPerNode=1\njobmemorycappernode=2")).contains(2L);
    assertThat(cap("User=alice JobMemoryCapPerNode=1\nPartition=grid JobMemoryCapPerNode=3"))
        .contains(3L);
    assertThat(cap("JobMemoryCapPerNode=1\nUser=alice JobMemoryCapPerNode=none")).isEmpty();
  }

  @Test
  void theControllerIsAskedOnlyIfTheAnswerDependsOnIt() {
    cap("Partition=grid User=bob JobMemoryCapPerNode=1\nJobMemoryCapPerCPU=none");
    cap("Partition=grid JobMemoryCapPerNode=1\nUser=alice JobMemoryCapPerNode=2");
    assertThat(controllerCalls).isZero();
    assertThat(Lines.rules("JobMemoryCapPerCPU=1G").forJob(alice).cpus())
        .contains(new Slurm.Cpus(2, 6));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      UserMemQuota=1G | unknown key; did you mean UserMemoryQuota?
      Partiton=grid Report=yes | did you mean Partition?
      Tree=slrum | did you mean slurm?
      SwapCap=4X | not a size
      SwapCap=-1 | not a size
      UserMemoryQuota=99999999999999T | too large
      JobMemoryCapPerNode=0 | for no limit, write none
      DefaultTaskMemory=1G,,2G | not a size
      Partition=grid UserMemoryQuota=1G | select it only by Node, User, Group
      User=alice AllJobsMemoryCap=1G | select it only by Node
      Report=yes User=alice | move it to the start
      User=alice | sets nothing
      User=alice, Report=yes | a name is missing
      Partition=grid,OnOOM=step Report=yes | put a space before it
      User=a User=b Report=yes | one list with commas
      Node=node[1- Report=yes | not a host list
      WarnAt=0.9 | such as 90%
      AllJobsMemoryCap=120% | from 1 to 100
      MaxProcesses=0 | not a whole number
      CgroupRoot=/a/../b | cannot name a cgroup
      CgroupRoot=/sys/fs/cgroup | name one below it
      Enforce=maybe | neither yes nor no
      RequestedMemoryFactor=0.5 | such as 1.5
      RequestedMemoryFactor=150% | such as 1.5
      Leftovers=delete | not one of report, remove
      Partition=grid Leftovers=remove | select it only by Node, User, Group
      """)
  void aMistakeIsNamedWithItsLineAndFix(String line, String fix) {
    assertThatThrownBy(() -> RuleSet.parse(Lines.of("Enforce=yes\n" + line)))
        .hasMessageStartingWith("plugin.conf:2: ")
        .hasMessageContaining(fix);
  }

  @Test
  void anyValueIsEitherRefusedOrUsable() {
    Random random = new Random(Long.getLong("fuzz.seed", 1));
    List<String> pieces =
        List.of(
            "1", "0", "9999999", ".", ",", "%", "G", "iB", "none", "share", "[", "]", "-", "/",
            "%n", " ", "yes", "own", "\u001b", "٣");
    List<Object> keys =
        Stream.of(Setting.all().toArray(), Selector.values()).<Object>flatMap(Stream::of).toList();
    int accepted = 0;
    for (int i = 0; i < Integer.getInteger("fuzz.rounds", 20_000); i++) {
      String value =
          random
              .ints(random.nextInt(5), 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(Collectors.joining());
      var setting = new ConfigLine.Setting(keys.get(random.nextInt(keys.size())).toString(), value);
      try {
        JobSettings rules =
            RuleSet.parse(
                    List.of(
                        new ConfigLine(
                            "f:1", List.of(setting, new ConfigLine.Setting("Tree", "auto")))))
                .forJob(alice);
        IdSet cpus = IdSet.parse("0");
        var allocation =
            new Allocation(
                JobMemory.ofSlurm(0),
                new JobCores(cpus, cpus),
                new StepId.Numbered(0),
                StepMemory.ofSlurm(0),
                new StepCores(cpus, cpus),
                List.of(0),
                false);
        assertThat(
                Planner.plan(
                        allocation,
                        rules,
                        Request.NO_OPTIONS,
                        ExistingLimits.ownTree(() -> Size.ofMebibytes(64)))
                    .tasks())
            .hasSize(1);
        accepted++;
      } catch (ConfigException e) {
        assertThat(e.getMessage()).startsWith("f:1: ").doesNotContain("\u001b");
      }
    }
    assertThat(accepted).isGreaterThan(100);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      node[01-16] | node07 | true
      node[01-16] | node7 | false
      node[8-12] | node10 | true
      node[8-12] | node010 | false
      gpu1,node[1,3-4] | node3 | true
      gpu1,node[1,3-4] | node2 | false
      gpu1,node[1,3-4] | gpu1 | true
      r[1-2]n[01-04]-ib | r2n04-ib | true
      n[1-2][0-9] | n15 | true
      n[0-999999999999] | n5 | true
      node1 | node10 | false
      """)
  void hostListsMatchAsSlurmExpandsThem(String list, String host, boolean matches) {
    assertThat(new HostList(list).contains(host)).isEqualTo(matches);
  }

  @ParameterizedTest
  @ValueSource(strings = {"site/%n", "/site/%n/", "/sys/fs/cgroup/site//%n"})
  void theRootLiesBelowTheMount(String root) {
    assertThat(Lines.rules("CgroupRoot=" + root).forNode("n1").get(Setting.CGROUP_ROOT))
        .contains("site/%n");
  }

  @Test
  void enforcingIsRuledOutOnlyIfNoLineCanTurnItOn() {
    assertThat(Lines.rules("Enforce=no").mayEnforceOn("n1")).isFalse();
    assertThat(Lines.rules("Node=n1 Enforce=no").mayEnforceOn("n2")).isTrue();
    assertThat(Lines.rules("Enforce=no\nPartition=grid Enforce=yes").mayEnforceOn("n1")).isTrue();
  }
}
