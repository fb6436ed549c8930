package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Hogs;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** An ordinary user cannot get out of the fence, and we open nothing that Slurm closed. */
@Tag("guards")
class GuardsIT extends GuestCase {
  private static final boolean USERS_OWN_FOLDERS = !Lab.ownTree() && Lab.oldSlurm();

  @Test
  void aUserCanNeitherRaiseALimitNorLeaveTheCgroup() {
    cluster.config("JobMemoryCapPerNode=200", "MaxProcesses=100");
    cluster.write(
        "escape",
        """
        echo $$ >$(lab-cgroups /proc/self | awk '/^memory/ { last = $2 } END { print last }')/../cgroup.procs
        find /sys/fs/cgroup /run/stepfence /var/log/stepfence -writable ! -type l \\
          ! -name cgroup.event_control -printf 'writable %p\\n' 2>/dev/null
        lab-cgroups /proc/self
        """);

    Result job = cluster.alice("umask 000; srun --mem 400 --fence-task-mem=50 bash escape");

    job.prints("cgroup.procs: Permission denied");
    String slurmsGift =
        Lab.v1()
            ? "writable .*/slurm_node1/uid_\\d+/job_\\d+/step_\\w+(/task_\\d+)?"
            : "writable .*/node1_slurmstepd.scope/job_\\d+/step_\\w+/user/task_\\d+";
    assertThat(job.lines())
        .filteredOn(line -> line.startsWith("writable"))
        .allMatch(line -> USERS_OWN_FOLDERS && line.matches(slurmsGift));
    assertThat(fenceIn(job).taskMemory()).isEqualTo(50);
    assertThat(fenceIn(job).jobMemory()).isEqualTo(200);
  }

  @Test
  void aCgroupThatTheUserMakesInTheirStepIsHeldToTheSitesCap() {
    assumeTrue(USERS_OWN_FOLDERS && Lab.v1(), "only Slurm before 23.11 lets users make one, on v1");
    cluster.config("JobMemoryCapPerNode=200");
    cluster.write(
        "move",
        """
        mine=$(lab-cgroups /proc/self | awk '/^memory .*step_0 / { print $2 }')/mine
        mkdir $mine && echo $$ >$mine/cgroup.procs && hog 100 && hog 300
        """);

    try {
      Result job = cluster.alice("srun --mem 400 --fence-task-mem=50 bash move");

      job.fails().prints("hog 100 ok", "was killed").neverPrints("hog 300 ok");
      assertThat(job.told()).contains("It hit " + Blamed.SITE_CAP.words);
      cluster.assertIdle();
    } finally {
      // Slurm cannot remove a step's cgroup that has one of the user's in it.
      cluster.root("find /sys/fs/cgroup/memory/slurm_node1 -path '*/job_*' -type d -delete");
    }
  }

  @Test
  void aCgroupThatTheUserMakesInTheirTaskCannotBeEntered() {
    assumeTrue(USERS_OWN_FOLDERS && !Lab.v1(), "only Slurm 22.05 lets users make one, on v2");
    cluster.write(
        "move",
        """
        mine=/sys/fs/cgroup$(sed 's/^0:://' /proc/self/cgroup)/mine
        mkdir $mine && echo made
        echo $$ >$mine/cgroup.procs
        exec hog 100
        """);

    try {
      Result job = cluster.alice("srun --mem 400 --fence-task-mem=50 bash move");

      job.fails().prints("made", "Permission denied", "was killed").neverPrints("hog 100 ok");
      assertThat(job.told()).contains("the task's limit of 50 MiB");
      cluster.assertIdle();
    } finally {
      cluster.root("find /sys/fs/cgroup/system.slice -path '*.scope/job_*' -type d -delete -print");
    }
  }

  @Test
  void aDeviceThatSlurmDeniesStaysDenied() {
    assumeFalse(Lab.ownTree(), "ConstrainDevices needs Slurm's tree");
    cluster.write("/etc/slurm/gres.conf", "Name=nic File=/dev/full\n");
    try {
      cluster.setup(
          "slurm=GresTypes=nic",
          "cgroup=ConstrainDevices=yes",
          "cpus=Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=2800 Gres=nic:1");
      String read = " --fence-task-mem=50 od -N1 /dev/full";

      cluster.alice("srun" + read).fails().prints("Operation not permitted");
      cluster.alice("srun --gres nic:1" + read).succeeds();
    } finally {
      cluster.root("rm /etc/slurm/gres.conf");
    }
  }

  @Test
  void slurmsAccountingAndItsOwnVerdictStay() {
    assumeFalse(Lab.ownTree(), "jobacct_gather/cgroup needs Slurm's tree");
    cluster.setup("slurm=JobAcctGatherType=jobacct_gather/cgroup");
    Hogs step = hog("alice", "step", "--fence-task-mem=100", 60);

    Result used = cluster.root("sstat -nP --noconvert -o MaxRSS -j " + step.jobId() + ".0");

    // Before 23.02.6, Slurm counts transparent huge pages twice on v2.
    long most = Lab.oldSlurm() && !Lab.v1() ? 130 : 100;
    assertThat(Long.parseLong(used.find("^(\\d+)")) >> 20).isBetween(60L, most);
    step.survive();
    cluster.alice("srun --fence-task-mem=50 hog 100").fails().prints("Out Of Memory");
  }
}
