package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.kernel.FakeKernel;

class CheckCommandTest {
  private static final String OWN = "ProctrackType=proctrack/linuxproc;";
  private static final String SLURMS = "TaskPlugin=task/cgroup;";

  private Fixture machine;

  @BeforeEach
  void boot(@TempDir Path folder) {
    machine = new Fixture(FakeKernel.Version.V2, folder);
  }

  private List<String> check(String slurmConf, String rules) {
    return check(slurmConf, "ConstrainRAMSpace=yes", rules);
  }

  private List<String> check(String slurmConf, String cgroupConf, String rules) {
    machine.configure(slurmConf, rules);
    machine.write("etc/slurm/cgroup.conf", cgroupConf);
    return machine.run("check").rows();
  }

  private static List<String> faults(List<String> rows) {
    return rows.stream()
        .filter(row -> row.matches("(error|warning) (config|slurm|plugstack|cgroups|tree|swap) .*"))
        .toList();
  }

  private static void assertFault(List<String> rows, String start, String words) {
    assertThat(faults(rows)).singleElement().asString().startsWith(start).contains(words);
  }

  @ParameterizedTest
  @ValueSource(strings = {OWN, SLURMS})
  void aSoundNodeHasNoFaultAndIsLeftAsItWas(String slurmConf) {
    assertThat(
            faults(check(slurmConf, "MaxProcesses=100\nUser=alice,1999 Group=physics SwapCap=0")))
        .isEmpty();
    assertThat(machine.kernel.writes()).isEmpty();
    assertThat(machine.installation().state()).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        SLURMS + "| Tree=own | error tree | Tree=auto",
        OWN + "| Tree=slurm | error tree | ConstrainRAMSpace=yes",
        OWN + "| Tree=slurm Enforce=no | warning tree once Enforce=yes | Tree=auto",
        SLURMS + "| UserMemoryQuota=1G | warning tree | only the cap per job holds",
        "ProctrackType=proctrack/cgroup | Report=no | warning tree | --fence-task-mem",
        "ProctrackType=proctrack/cgroup | DefaultTaskMemory=share | error tree | DefaultTaskMemory=share",
        OWN + "PrologFlags=Alloc,Contain | Report=no | warning tree | adopts from ssh",
        OWN + "LaunchParameters=slurmstepd_memlock_all | Report=no | warning slurm | node service",
        OWN + "JobAcctGatherParams=OverMemoryKill | Report=no | warning slurm | OverMemoryKill",
        OWN + "SelectTypeParameters=CR_Core | Report=no | warning slurm | DefaultMemoryPerCPU",
        OWN
            + "SelectTypeParameters=CR_Core_Memory | DefaultMemoryPerCPU=1G | warning slurm | DefMemPerCPU",
        OWN + "UnkillableStepTimeout=30 | Report=no | warning plugstack | deadline=45",
        OWN + "| QOS=long Report=yes | warning slurm | no QOS",
        OWN
            + "PartitionName=grid | Partition=gird Report=yes | warning config | did you mean grid?",
        OWN + "| User=carol Report=yes | warning config | no user 'carol'",
        OWN + "| Group=chem Report=yes | warning config | no group 'chem'",
        OWN + "| Reprot=yes | error config | did you mean Report?",
        OWN + "| Colour=blue | error config | unknown key; the keys are",
        OWN
            + "PartitionName=grid | Partition=interactive Report=yes | warning config | it has grid",
        OWN + "| AllJobsMemoryCap=90 | warning config | write 90%",
        OWN + "| JobMemoryCapPerNode=4294967296 | warning config | if that was bytes, write 4G",
        OWN + "| DefaultTaskMemory=1G,500000000 | warning config | if that was bytes, write 477M",
        OWN + "| SwapCap=1073741824 | warning config | if that was bytes, write 1G",
        OWN + "NodeName=node[01-16] | Node=node[1-9] Report=yes | warning config | matches no node",
        OWN
            + "SelectTypeParameters=CR_Core_Memory | RequestedMemoryFactor=2 | warning slurm | AllowedRAMSpace",
        OWN + "SelectTypeParameters=CR_Core | RequestedMemoryFactor=2 | warning slurm | --mem=0",
        OWN + "| Plugin=/no/such.jar | error config | /no/such.jar",
        OWN + "PlugStackConfig=/no/such.conf | Report=no | error plugstack | add the line"
      })
  void eachFaultIsFoundAloneWithItsFix(String slurmConf, String rules, String start, String words) {
    assertFault(check(slurmConf, rules), start, words);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "host=daemon | auto, embedded or service",
        "deadline=0 | from 1 to 3600",
        "Report=no host=auto | before the first rule"
      })
  void theShimsArgumentsAreChecked(String arguments, String words) {
    Path config = machine.configure(OWN, "");
    machine.write(
        "etc/slurm/plugstack.conf",
        "required spank_stepfence.so config=" + config + " " + arguments);
    assertFault(machine.run("check").rows(), "error", words);
  }

  @Test
  void onV1OurTreeStandsBesideProctrackCgroupAlone() {
    machine = new Fixture(FakeKernel.Version.V1, machine.folder);
    assertThat(faults(check("ProctrackType=proctrack/cgroup", "Tree=own DefaultTaskMemory=share")))
        .isEmpty();
    assertThat(faults(check(SLURMS, "UserMemoryQuota=1G"))).isEmpty();
    assertFault(check(SLURMS, "Tree=own"), "error tree", "Tree=own");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "| AllJobsMemoryCap=90%",
        "| AllJobsMemoryCap=90M",
        "| AllJobsMemoryCap=600",
        "| JobMemoryCapPerNode=2T",
        "| JobMemoryCapTotal=4000000",
        "| Node=node7 Report=yes",
        "NodeName=node[01-16] | Node=gpu1,node[16-99] Report=yes",
        "NodeName=r[1-2]n[1-4] | Node=r2n[0-999999999999] Report=yes",
        "NodeName=node1;MaxNodeCount=100 | Node=cloud[1-9] Report=yes",
        "SelectTypeParameters=CR_Core | RequestedMemoryFactor=2 DefaultMemoryPerCPU=1G"
      })
  void aValueThatMayBeMeantIsNoSlip(String slurmConf, String rules) {
    assertThat(faults(check(OWN + (slurmConf == null ? "" : slurmConf), rules))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "AllJobsMemoryCap=90%, true",
    "UserMemoryQuota=1G KillFirst=yes, true",
    "Report=no, false"
  })
  void aFairVictimIsSaidToNeedTheService(String rules, boolean said) {
    assertThat(check(OWN, rules))
        .filteredOn(row -> row.contains("the kernel picks"))
        .hasSize(said ? 1 : 0)
        .allMatch(row -> row.contains("systemctl enable --now stepfence"));
  }

  @Test
  void pidsIsNeededOnlyForMaxProcesses() {
    machine.kernel.disable("pids");
    assertThat(faults(check(OWN, ""))).isEmpty();
    assertFault(check(OWN, "User=bob MaxProcesses=9"), "error cgroups", "MaxProcesses=9");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Report=no | true",
        "ConstrainCores=no | false",
        "Node=node[1-4] ConstrainCores=no | false",
        "Node=node2 ConstrainCores=no | true",
        "Partition=grid ConstrainCores=no | true",
        "ConstrainCores=no;User=bob ConstrainCores=yes | true",
        "User=bob ConstrainCores=yes;ConstrainCores=no | true",
        "ConstrainCores=no;Node=node2 User=bob ConstrainCores=yes | false",
        "User=bob ConstrainCores=yes;Node=node1 ConstrainCores=no | false",
        "Node=node1 ConstrainCores=no;User=bob ConstrainCores=yes | true"
      })
  void cpusetIsNeededOnlyIfSomeJobHereIsConfined(String rules, boolean needed) {
    machine.kernel.disable("cpuset");
    List<String> rows = check(OWN, rules.replace(';', '\n'));
    if (needed) {
      assertFault(rows, "error cgroups", "ConstrainCores=no");
    } else {
      assertThat(faults(rows)).isEmpty();
    }
  }

  @Test
  void onV1OurTreeStandsBesideSlurmsCpusetsIfWeWriteNone() {
    machine = new Fixture(FakeKernel.Version.V1, machine.folder);
    assertFault(check(SLURMS, "ConstrainCores=yes", "Tree=own"), "error tree", "ConstrainCores=no");
    assertThat(faults(check(SLURMS, "ConstrainCores=yes", "Tree=own ConstrainCores=no"))).isEmpty();
    machine = new Fixture(FakeKernel.Version.V2, machine.folder);
    assertFault(
        check(SLURMS, "ConstrainCores=yes", "Tree=own ConstrainCores=no"),
        "error tree",
        "Tree=auto");
  }

  @Test
  void aLineForOtherNodesEnforcesNothingHere() {
    assertFault(
        check(OWN, "Tree=slurm Enforce=no\nNode=node2 Enforce=yes"),
        "warning tree",
        "once Enforce=yes");
  }

  @Test
  void underSystemdOurTreeNeedsADelegatedUnit() {
    machine.kernel.put(Path.of("/run/systemd/system"), "");
    assertFault(check(OWN, ""), "error cgroups", "systemctl enable --now stepfence-jobs.service");
    assertFault(check(OWN, "CgroupRoot=/jobs"), "warning cgroups", "no delegated unit");

    Path unit = FakeKernel.MOUNT.resolve("system.slice/stepfence-jobs.service");
    delegate(unit, Set.of(Controller.MEMORY));
    assertFault(check(OWN, ""), "error cgroups", "lacks the cpuset controller");
    delegate(unit, Set.of(Controller.CPUSET));
    assertThat(faults(check(OWN, ""))).isEmpty();

    machine.kernel.put(unit.resolve("cgroup.type"), "domain");
    machine.cgroups.attach(unit, machine.kernel.spawn());
    assertFault(check(OWN, ""), "error cgroups", "holds processes");
  }

  private void delegate(Path unit, Set<Controller> controllers) {
    machine.cgroups.create(unit.getParent(), controllers);
    machine.cgroups.create(unit, controllers);
  }

  @Test
  void swapThatIsNotAccountedIsAWarning() {
    machine.kernel.put(Path.of("/proc/meminfo"), "MemTotal: 8000000 kB\nSwapTotal: 262144 kB");
    // Outside the fake's own cgroups, a file exists only if it was put there.
    machine.kernel.put(
        Path.of("/proc/self/mountinfo"),
        "30 22 0:26 / /old rw - cgroup cgroup rw,memory,cpuset,freezer\n");
    machine.kernel.put(Path.of("/old/memory.usage_in_bytes"), "0");
    assertFault(check(OWN, ""), "warning swap", "swapaccount=1");
    machine.kernel.put(Path.of("/old/memory.memsw.limit_in_bytes"), "0");
    assertThat(check(OWN, "")).contains("ok swap 256 MiB, accounted");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "rw - ext4 vda rw | no cgroup file system",
        "ro - cgroup cgroup rw,memory,cpuset,freezer | read-only",
        "rw - cgroup cgroup rw,memory,cpuset | lacks the freezer"
      })
  void cgroupsMustBeMountedAndWritable(String mount, String words) {
    machine.kernel.put(Path.of("/proc/self/mountinfo"), "30 22 0:26 / /old " + mount + "\n");
    assertFault(check(OWN, ""), "error cgroups", words);
  }

  @Test
  void aStepWithoutItsSlurmstepdCallsForASweep() {
    machine.kernel.exit(
        new Steps(machine).start(Fixture.ALICE, 7, "0", 200).state().slurmstepd().pid());
    assertThat(check(OWN, ""))
        .anyMatch(row -> row.startsWith("warning state") && row.contains("stepfence sweep"));
  }

  @Test
  void aDraftIsCheckedWithoutSlurmAndWhoeverMayWriteIt() throws IOException {
    Path draft = machine.write("draft.conf", "User=carol Report=yes");
    Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-rw-rw-"));

    Fixture.Result alone =
        machine.run("check", "--config-only", "--config", draft.toString(), "--json");
    assertThat(alone.exit()).isZero();
    assertThat(alone.at("warnings").getAsInt()).isEqualTo(2);
    Fixture.Result installed = machine.run("check", "--config", draft.toString());
    assertThat(installed.exit()).isEqualTo(1);
    assertThat(installed.out())
        .containsPattern("error +config .*chmod go-w")
        .containsPattern("error +slurm .*--config-only");
    assertThat(machine.run("check", "--config-only", "--config", draft + ".missing").exit())
        .isEqualTo(1);
  }
}
