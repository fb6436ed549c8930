package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Result;

/** Plugins, in Java and in C, beside real limits and cpusets. */
@Tag("plugins")
class FencedPluginsIT extends GuestCase {
  private static final String CPUS =
      "awk '/Cpus_allowed_list/ {print ENVIRON[\"SLURM_PROCID\"] \":\" $2}' /proc/self/status";

  @TempDir Path work;

  @Test
  @Tag("pinning")
  void aPluginsBindingStandsAndSoDoesSlurmsWithoutOne() throws IOException {
    Workshop workshop = new Workshop(cluster, work);
    cluster.config(workshop.install("Pin"), workshop.install("Handyman"));
    String srun = "srun --exclusive --mem=100 ";

    assertThat(cluster.alice(srun + "-n2 -c4 --pin " + CPUS).lines())
        .containsExactlyInAnyOrder("0:7", "1:6");
    assertThat(cluster.alice(srun + "-c8 --do-taskset=2,5 " + CPUS).output()).isEqualTo("0:2,5");
    assertThat(cluster.alice(srun + "--cpu-bind=map_cpu:1 --do-affinity=3 " + CPUS).output())
        .isEqualTo("0:3");
    assertThat(cluster.alice(srun + "--cpu-bind=map_cpu:1 " + CPUS).output()).isEqualTo("0:1");
    cluster
        .alice(
            srun
                + "--cpu-bind=map_cpu:1 --do-run='grep Cpus_allowed_list /proc/self/status | xargs; echo end' true")
        .prints("Cpus_allowed_list: 1\nstepfence: end");
  }

  @Test
  void aHelperIsInsideTheFence() throws IOException {
    cluster.config(new Workshop(cluster, work).install("Handyman"));
    String where = "grep step_ /proc/self/cgroup | md5sum";

    Result job =
        cluster.alice("srun --mem=60 --do-run='%1$s' bash -c '%1$s'".formatted(where)).succeeds();
    assertThat(job.lines()).contains(job.find("stepfence: (\\w+  -)"));
    cluster
        .alice("srun --mem=60 --do-run='exec hog 120' true")
        .prints("helper: Signaled[signal=9", "killed", "60 MiB");
    cluster
        .alice(
            "srun --mem=60 --do-root-score=-500 --do-start='setsid sleep 987 & touch up' bash -c 'await up; cat /proc/self/oom_score_adj'")
        .succeeds()
        .prints("-500");
    assertNothingLeft();
    cluster.root("pgrep -fx 'sleep 987'").fails();
  }

  @ParameterizedTest
  @CsvSource({"stepd, chroot.so", "task, spank_pyxis.so"})
  void limitsHoldBesideAPluginThatChangesTheRoot(String mode, String file) throws Exception {
    Workshop workshop = new Workshop(cluster, work);
    workshop.installC("rooter", "/opt/" + file);
    cluster.config("Partition=batch JobMemoryCapPerNode=80", workshop.install("Handyman"));
    cluster.alice("mkdir small").succeeds();
    String line = "required /opt/" + file + " " + mode;
    String stack = "/etc/slurm/plugstack.conf";
    cluster.root("cp " + stack + " stack").succeeds();
    try {
      for (boolean first : List.of(true, false)) {
        cluster
            .root(
                (first ? "{ echo %s; cat stack; } >%s" : "{ cat stack; echo %s; } >%s")
                    .formatted(line, stack))
            .succeeds();
        boolean container = mode.equals("task");

        cluster
            .alice(
                "srun --mem=200 --fence-report --do-tmpfs=/lab/small --do-chdir=/usr --do-score=77 --do-run='ls -d /new-root' bash -c 'ls -d /new-root/; echo in $(pwd -P) on $(findmnt -no FSTYPE -M /lab/small) at $(</proc/self/oom_score_adj); exec hog 150'")
            .fails()
            .prints(
                "/new-root/",
                container ? "cannot access" : "helper: Exited[code=0]",
                "in %s on %sat 77"
                    .formatted(container && !first ? "/lab" : "/usr", container ? "" : "tmpfs "),
                "killed",
                "80 MiB");
        assertNothingLeft();
        Result check = cluster.root("stepfence check").prints("in either order", "handyman");
        assertThat(check.output().contains("load pyxis first")).isEqualTo(container && !first);
      }
    } finally {
      cluster.root("cp stack " + stack).succeeds();
    }
  }
}
