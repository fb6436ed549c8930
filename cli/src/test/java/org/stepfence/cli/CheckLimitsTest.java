package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.proctrack.kernel.FakeKernel;

/** What {@code check} says that jobs get from us and not from Slurm. */
class CheckLimitsTest {
  private static final String BARE =
      "ProctrackType=proctrack/linuxproc;SelectTypeParameters=CR_Core_Memory;";
  private static final String FULL = "TaskPlugin=task/cgroup;SelectTypeParameters=CR_Core_Memory;";
  private static final String RAM_AND_CORES = "ConstrainRAMSpace=yes;ConstrainCores=yes;";
  private static final String ALL = RAM_AND_CORES + "ConstrainSwapSpace=yes;";
  private static final String SLURM_22_05 = "0x160508";

  private Fixture machine;

  @BeforeEach
  void boot(@TempDir Path folder) {
    machine = new Fixture(FakeKernel.Version.V2, folder);
  }

  private List<String> limits(String slurmConf, String cgroupConf, String rules) {
    machine.configure(slurmConf, rules.replace(';', '\n'));
    machine.write("etc/slurm/cgroup.conf", cgroupConf.replace(';', '\n'));
    return machine.run("check").rows().stream()
        .filter(row -> row.matches("[a-z]+ limits .*"))
        .toList();
  }

  @Test
  void withoutSlurmsCgroupsEverythingIsNew() {
    // cgroup.conf does nothing without task/cgroup.
    assertThat(limits(BARE, ALL, ""))
        .allMatch(row -> row.startsWith("note") && !row.contains("once"))
        .satisfiesExactly(
            row -> assertThat(row).contains("memory that Slurm allocated", "Enforce=no"),
            row -> assertThat(row).contains("no swap", "SwapCap=none"),
            row -> assertThat(row).contains("cores", "ConstrainCores=no"),
            row -> assertThat(row).contains("outlive their step", "Enforce=no"));
    assertThat(machine.run("check", "--json").out())
        .contains("{\"check\":\"limits\",\"severity\":\"note\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        FULL + "|" + ALL + "| SwapCap=1G",
        FULL + "|" + RAM_AND_CORES + "| SwapCap=none MaxProcesses=none AllJobsMemoryCap=none",
        FULL + "|" + ALL + "| Node=node2 MaxProcesses=9",
        FULL + "|" + ALL + "| User=bob UserMemoryQuota=1G;Node=node1 UserMemoryQuota=none",
        FULL + "| ConstrainSwapSpace=yes | ConstrainCores=no",
        FULL + "ProctrackType=proctrack/pgid |" + ALL + "| Report=no",
        FULL + "SelectTypeParameters=CR_Core | ConstrainCores=yes | Report=no"
      })
  void nothingNewIsOneLine(String slurmConf, String cgroupConf, String rules) {
    assertThat(limits(slurmConf, cgroupConf, rules)).singleElement().asString().startsWith("ok");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "ConstrainCores=yes | Report=no | memory that Slurm allocated",
        "ConstrainRAMSpace=yes | ConstrainCores=no;User=bob ConstrainCores=yes | allocated cores",
        RAM_AND_CORES + "| SwapCap=0 | SwapCap=none",
        ALL + "AllowedSwapSpace=50 | SwapCap=1G | SwapCap=1G at",
        ALL + "| AllJobsMemoryCap=90%;User=bob Report=yes | plugin.conf:1 limits",
        ALL
            + "| MaxProcesses=9;User=bob MaxProcesses=7;User=alice MaxProcesses=none | and 1 other line limit"
      })
  void oneNewLimitIsOneNote(String cgroupConf, String rules, String words) {
    assertThat(limits(FULL, cgroupConf, rules))
        .singleElement()
        .asString()
        .startsWith("note")
        .contains(words);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "JobMemoryCapPerNode=1G", "JobMemoryCapPerCPU=1G", "JobMemoryCapTotal=1G",
            "DefaultMemoryPerCPU=1G",
        "UserMemoryQuota=1G", "AllJobsMemoryCap=90%", "DefaultTaskMemory=share", "MaxProcesses=9"
      })
  void eachCapIsNamedWithItsLine(String rule) {
    assertThat(limits(FULL, ALL, rule))
        .singleElement()
        .asString()
        .startsWith("note limits " + rule + " at ")
        .contains(rule.replaceFirst("=.*", "=none"));
  }

  @Test
  void theDefaultSwapCapCountsWhileSomeJobIsLeftWithIt() {
    assertThat(limits(BARE, "", "SwapCap=none")).noneMatch(row -> row.contains("swap"));
    assertThat(limits(BARE, "", "User=bob SwapCap=none")).anyMatch(row -> row.contains("no swap"));
  }

  @Test
  void onV1WeEndLeftoversEvenInSlurmsMemoryCgroups() {
    machine = new Fixture(FakeKernel.Version.V1, machine.folder);
    assertThat(limits(FULL + "ProctrackType=proctrack/pgid", ALL, ""))
        .singleElement()
        .asString()
        .contains("outlive");
  }

  @Test
  void whetherMemoryIsScheduledByDefaultDependsOnTheRelease() throws Exception {
    String conf = "TaskPlugin=task/cgroup;SelectType=select/cons_tres;";
    machine.installSlurm("0x180b05");
    assertThat(limits(conf, "ConstrainCores=yes", "").get(0)).contains("memory");
    machine.installSlurm(SLURM_22_05);
    assertThat(limits(conf, "ConstrainCores=yes", "").get(0)).startsWith("ok");
    assertThat(
            limits(
                    conf + "PartitionName=a SelectTypeParameters=CR_Core_Memory",
                    "ConstrainCores=yes",
                    "")
                .get(0))
        .contains("memory");
  }

  @Test
  void beforeEnforcingTheNotesLookAheadEvenWithoutCgroups() {
    machine.kernel.put(Path.of("/proc/self/mountinfo"), "");
    assertThat(limits(BARE, "", "Enforce=no"))
        .hasSize(4)
        .allMatch(row -> row.startsWith("note limits once Enforce=yes: "));
    assertThat(limits(BARE, "", "Enforce=no;User=bob Enforce=yes"))
        .hasSize(4)
        .noneMatch(row -> row.contains("once"));
  }

  private List<String> warningsOnFourCores(int threads, String slurmConf, String rules) {
    Path cpus = Path.of("/sys/devices/system/cpu");
    machine.kernel.put(cpus.resolve("online"), "0-" + (4 * threads - 1) + "\n");
    for (int cpu = 0; cpu < 4 * threads; cpu++) {
      int first = cpu - cpu % threads;
      machine.kernel.put(
          cpus.resolve("cpu" + cpu + "/topology/thread_siblings_list"),
          first + "-" + (first + threads - 1) + "\n");
    }
    return limits(slurmConf, ALL, rules).stream().filter(row -> row.startsWith("warning")).toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "NodeName=node1 Sockets=2 CoresPerSocket=2 ThreadsPerCore=1 | true",
        "NodeName=node[1-9] CPUs=4 | true",
        "NodeName=node1 Boards=2 SocketsPerBoard=1 CoresPerSocket=2 | true",
        "NodeName=DEFAULT CPUs=4;NodeName=node1;NodeName=DEFAULT ThreadsPerCore=2 | true",
        "NodeName=node1 CPUs=8 | false",
        "NodeName=node1 CPUs=4 Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 | false",
        "NodeName=DEFAULT ThreadsPerCore=2;NodeName=node1 CoresPerSocket=4 | false",
        "NodeName=node1 CoresPerSocket=2 ThreadsPerCore=2 | false",
        "NodeName=node[ CPUs=4;NodeName=node2 CPUs=4 | false"
      })
  void oldSlurmLosesCoresWhereTheLineLeavesThreadsOut(String line, boolean loses) throws Exception {
    machine.installSlurm(SLURM_22_05);
    assertThat(warningsOnFourCores(2, BARE + line, ""))
        .hasSize(loses ? 1 : 0)
        .allSatisfy(
            row -> assertThat(row).contains("2 of its 4 cores", "slurmd -C", "ConstrainCores=no"));
  }

  @Test
  void lostCoresAreOurConcernOnlyWhereWeWouldCauseThem() throws Exception {
    String line = "NodeName=node1 CPUs=4";
    machine.installSlurm("0x170207");
    assertThat(warningsOnFourCores(2, BARE + line, "Enforce=no"))
        .singleElement()
        .asString()
        .contains("once Enforce=yes");
    assertThat(warningsOnFourCores(1, BARE + line, "")).isEmpty();
    assertThat(warningsOnFourCores(2, BARE + line, "ConstrainCores=no")).isEmpty();
    assertThat(warningsOnFourCores(2, FULL + line, "")).isEmpty();
    machine.installSlurm("0x170b00");
    assertThat(warningsOnFourCores(2, BARE + line, "")).isEmpty();
  }
}
