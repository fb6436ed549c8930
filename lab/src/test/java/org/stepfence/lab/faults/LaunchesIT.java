package org.stepfence.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.Job;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;
import org.stepfence.lab.Running;

/** Every way in which Slurm starts a step, and the odd things that a user may bring along. */
class LaunchesIT extends FaultCase {
  private static final List<String> HOSTS = List.of("service", "embedded");

  @Test
  void batchInteractiveAndExternStepsAreServedEvenUnderContainSpank() {
    String contain = Lab.oldSlurm() ? "" : ";SlurmdParameters=contain_spank";
    cluster.setup(
        "host=service",
        "slurm=PrologFlags=Contain;LaunchParameters=use_interactive_step" + contain);
    cluster.config("Partition=batch JobMemoryCapPerNode=77");

    for (String host : HOSTS) {
      switchHost(host);
      assertThat(cluster.alice("srun -Q -n3 " + PRINT_LIMIT).succeeds().lines())
          .containsExactly("77", "77", "77");
      assertThat(
              cluster
                  .alice("sbatch -Q -W -o out --wrap '%s' && cat out".formatted(PRINT_LIMIT))
                  .succeeds()
                  .output())
          .isEqualTo("77");
      cluster
          .alice(
              "echo 'echo limit $STEPFENCE_JOB_MEM; exit' | SHELL=/bin/sh script -qec 'salloc -Q' /dev/null")
          .succeeds()
          .prints("limit 77");
    }

    cluster.assertIdle();
    assertThat(cluster.slurmdLog())
        .containsPattern("extern\\] stepfence: host: node service")
        .containsPattern("extern\\] stepfence: host: embedded")
        .containsPattern("\\.extern would get")
        .containsPattern("\\.interactive would get")
        .doesNotContain("error: stepfence", "failed:");
  }

  @Test
  void lockingAllOfSlurmstepdsMemoryLocksNoJvm() {
    cluster.setup("host=embedded", "slurm=LaunchParameters=slurmstepd_memlock_all");

    Result step =
        cluster.root(
            "srun sh -c '%s; grep -c libjvm /proc/$PPID/maps; grep -A4 /dev/zero /proc/$PPID/smaps | grep ^Rss'"
                .formatted(PRINT_LIMIT));

    assertThat(step.succeeds().lines()).startsWith("200", "0");
    assertThat(Integer.parseInt(step.find("(\\d+) kB")))
        .as("kB of the slots in use")
        .isLessThan(1024);
    assertThat(cluster.slurmdLog()).contains("in its own process since slurmstepd locks");
    cluster.assertIdle();
    cluster.await("! pgrep -x java");
  }

  /**
   * libc holds its locale lock while it opens a locale, and a pipe in that file's place is as slow
   * as we like. A task forked meanwhile would wait for the lock for ever, in strerror.
   */
  @Test
  void aTaskInheritsNoLockFromAJvmThatIsSlowToStart() {
    cluster.setup("host=embedded");
    cluster.restartSlurmInNextSetup();
    cluster.root("mkdir C.UTF-8 && mkfifo C.UTF-8/LC_CTYPE && lab-daemon stop slurmd").succeeds();
    cluster.root("LANG=C bash -c 'LOCPATH=/lab lab-daemon start slurmd'").succeeds();

    Running mistyped = cluster.start("alice", "srun /no/such/program");
    cluster.await("grep -q wait_for_partner /proc/$(pgrep -o slurmstepd)/task/*/wchan");
    // The second is Slurm's chance to fork.
    cluster.root("sleep 1; mv C.UTF-8 slow && : >slow/LC_CTYPE").succeeds();

    mistyped.finish().fails().prints("No such file");
    cluster.assertIdle();
  }

  @Test
  void aUsersUmaskOpensNoneOfOurFiles() {
    cluster.setup("host=embedded");
    cluster.config("Partition=batch JobMemoryCapPerNode=77");
    cluster.root("rm -rf /run/stepfence").succeeds();

    Running step =
        cluster.start("alice", "umask 000; srun sh -c 'umask; await go'").awaitOutput("0000");

    cluster.root("find /run/stepfence -type f").prints(".record");
    assertThat(cluster.root("find /run/stepfence -perm /077").succeeds().output()).isEmpty();
    release();
    step.finish().succeeds();
    cluster.assertIdle();
    assertThat(cluster.root("find /run/stepfence -perm /077").succeeds().output()).isEmpty();
    // Nothing tells a node that a job with no batch or extern step is over.
    cluster.root("stepfence sweep").succeeds();
    assertThat(cluster.root("find /run/stepfence -name '*.record'").output()).isEmpty();
  }

  @Test
  void aLargeEnvironmentAndOddBytesReachTheTaskUnchanged() {
    cluster.setup("host=service");
    String odd = "$'\\xff\\xfe\\e[2J%n\\n\\x01'";
    String digest =
        "sh -c '{ for i in $(seq 0 10); do printenv V$i; done; printf %s \"$0\"; } | md5sum' "
            + odd;
    String exports =
        "for i in $(seq 10); do export V$i=$(printf %0105000d $i); done; export V0=" + odd + "; ";
    String expected = cluster.alice(exports + digest).succeeds().output();

    for (String host : HOSTS) {
      switchHost(host);
      assertThat(cluster.alice(exports + "srun -Q -J " + odd + " " + digest).succeeds().output())
          .isEqualTo(expected);
    }
    cluster.assertIdle();
  }

  @Test
  void theServiceNeitherGetsNorKeepsAJobsLargeVariables() {
    cluster.setup("host=service");
    int steps = 16;
    String large =
        "for name in SLURM_JOB_{1..6} SLURM_STEPFENCE_{1..3} SLURM_STEPFENCE_SUMMARY"
            + " SLURM_JOB_NODELIST_PACK_GROUP_{0..3}; do export $name=$(printf %0120000d 0); done; ";
    String step = "srun -Q --overlap sh -c 'echo ${#SLURM_JOB_1} $STEPFENCE_JOB_MEM; await go'";
    Job job = salloc("--mem 400");
    job.run("srun true").succeeds();
    long readBefore = ofService("io", "rchar");
    long kibBefore = ofService("status", "RssAnon");

    List<Running> running = Stream.generate(() -> job.start(large + step)).limit(steps).toList();
    running.forEach(each -> each.awaitOutput("120000 400"));

    assertThat((ofService("io", "rchar") - readBefore) / steps)
        .as("bytes read for each step")
        .isLessThan(64 << 10);
    assertThat(ofService("status", "RssAnon") - kibBefore).as("KiB grown").isLessThan(16 << 10);
    release();
    running.forEach(each -> each.finish().succeeds());
    job.end();
    cluster.assertIdle();
  }

  private long ofService(String file, String field) {
    return Long.parseLong(
        cluster.root("cat /proc/%s/%s".formatted(SERVICE, file)).find(field + ":\\s+(\\d+)"));
  }

  @Test
  void oddBytesInAnOptionThatNoClientCheckedFailThatJobAloneEvenUnderOptional() {
    cluster.setup("host=service", "need=optional");

    for (String host : HOSTS) {
      switchHost(host);
      cluster
          .alice(
              "printf '_SLURM_SPANK_OPTION_stepfence_fence_oom=\\377\\033[2J%%n\\0' >env; sbatch -Q -W -o out --export=ALL --export-file=env --wrap '/bin/touch ran'")
          .fails();
      cluster
          .root("cat out")
          .prints("stepfence: invalid --fence-oom=", "\\x1b[2J%n")
          .neverPrints("\033");
    }

    cluster.assertIdle();
    cluster.root("test ! -e ran").succeeds();
  }

  @Test
  void aBadSignalPercentageOrListOfSizesIsRefusedAtSubmissionWithTheFix() {
    for (String bad :
        List.of("USR3@80%", "USR1@0%", "USR1@100%", "USR1@80", "USR1", "R:USR1@80%", "65@80%")) {
      cluster
          .alice("sbatch --wrap true --fence-signal=" + bad)
          .fails()
          .prints(bad, "such as USR1@80%");
    }
    for (String bad : List.of("1G,,2G", "1G;2G", "0", "lots")) {
      cluster
          .alice("sbatch --wrap true --fence-retry-mem=" + Cluster.quote(bad))
          .fails()
          .prints(bad, "; write ");
    }
    cluster.alice("srun --fence-signal=b:sigusr1@99% --fence-retry-mem=1G,2048 true").succeeds();
  }
}
