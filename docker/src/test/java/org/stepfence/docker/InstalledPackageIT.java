package org.stepfence.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.testcontainers.DockerClientFactory;

/** The founding cases, on the Debian package in containers. Limits are read from the kernel. */
@EnabledIf(value = "hasEngine", disabledReason = "Testcontainers found no Docker engine")
class InstalledPackageIT {
  private static final long MIB = 1 << 20;

  /**
   * {@code show FOLDER V2-FILE V1-FILE} prints a file of the job's cgroup. {@code step NAME OPTIONS
   * PYTHON} returns once the step has run the code; the step then stays until {@code finish}.
   */
  private static final String FUNCTIONS =
      """
      job=stepfence/node1/uid_$UID/job_$SLURM_JOB_ID
      show() {
        if [ -e /sys/fs/cgroup/cgroup.controllers ]; then cat /sys/fs/cgroup/$job/$1/$2
        else cat /sys/fs/cgroup/${3%%.*}/$job/$1/$3; fi
      }
      memory() { show "$1" memory.max memory.limit_in_bytes; }
      cpus() { show "$1" cpuset.cpus cpuset.cpus; }
      step() {
        srun $2 python3 -c "import os, time; $3; open('$1', 'w')
      while not os.path.exists('done'): time.sleep(0.2)" &
        steps="$steps $!"
        until [ -e $1 ]; do kill -0 $!; sleep 0.2; done
      }
      finish() { touch done; for pid in $steps; do wait $pid; done; }
      """;

  private static ContainerCluster cluster;

  /** With -Ddocker.required=true a missing engine is a failure. */
  static boolean hasEngine() {
    return Boolean.getBoolean("docker.required")
        || DockerClientFactory.instance().isDockerAvailable();
  }

  @BeforeAll
  static void startCluster() throws Exception {
    cluster = new ContainerCluster();
    cluster.start();
  }

  @AfterAll
  static void stopCluster() {
    if (cluster != null) {
      cluster.close();
    }
  }

  @Test
  void smallStepLeavesTheJobAndItsBigStepAlone() throws Exception {
    assumeCores(2);
    List<String> limits =
        inAllocation(
            "--mem-per-cpu=600 -n2",
            """
            step big '--overlap -n2' 'held = b"x" * (200 << 20)'
            memory .
            step small '--overlap -n2 --mem-per-cpu=100' pass
            memory .; memory step_0; memory step_1
            finish
            """);

    assertThat(limits)
        .map(Long::parseLong)
        .containsExactly(1200 * MIB, 1200 * MIB, 1200 * MIB, 200 * MIB);
  }

  @Test
  void exactStepsGetDisjointWholeCoresOfTheJob() throws Exception {
    assumeCores(4);
    int threads = Integer.parseInt(cluster.run("sinfo -h -o %Z").get(0));
    List<Set<Integer>> cpusets =
        inAllocation(
                "--mem-per-cpu=100 -n4 -c" + threads,
                """
                step a '--exact -n1 -c%d' pass
                step b '--exact -n1 -c%<d' pass
                step c '--exact -n1 -c%d' pass
                cpus .; cpus step_0; cpus step_1; cpus step_2
                finish
                """
                    .formatted(threads, 2 * threads))
            .stream()
            .map(InstalledPackageIT::cpus)
            .toList();

    assertThat(cpusets).map(Set::size).containsExactly(4 * threads, threads, threads, 2 * threads);
    assertThat(cpusets.stream().skip(1).flatMap(Set::stream))
        .containsExactlyInAnyOrderElementsOf(cpusets.get(0));
  }

  private static void assumeCores(int wanted) throws Exception {
    String[] counts = cluster.run("sinfo -h -o '%X %Y'").get(0).split(" ", 2);
    int cores = Integer.parseInt(counts[0]) * Integer.parseInt(counts[1]);
    assumeTrue(cores >= wanted, "the case needs " + wanted + " cores; the engine has " + cores);
  }

  private static List<String> inAllocation(String options, String script) throws Exception {
    return cluster.run(
        "cd $(mktemp -d)\ncat >job <<'END'\n%s%sEND\nsalloc %s bash -e job"
            .formatted(FUNCTIONS, script, options));
  }

  private static Set<Integer> cpus(String list) {
    var cpus = new HashSet<Integer>();
    for (String range : list.split(",", -1)) {
      String[] ends = range.split("-", 2);
      IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
          .forEach(cpus::add);
    }
    return cpus;
  }
}
