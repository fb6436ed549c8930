package org.stepfence.lab.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.Result;

/** A healthy job sees nothing of us. */
class InvisibilityIT extends FaultCase {
  private static final String LOOK =
      "srun -n2 -l sh -c 'ls /proc/self/fd; umask; pwd; cat /proc/self/limits"
          + " /proc/self/oom_score_adj; exec grep -E \"^(Sig[BIC]|Cpus_allowed|Groups)\" /proc/self/status' | sort";

  private String look() {
    String batch =
        "sbatch -Q -W -o batch.out --wrap " + Cluster.quote(LOOK.replace("srun -n2 -l", ""));
    return cluster
        .alice("umask 027; %s; %s; cat batch.out".formatted(LOOK, batch))
        .succeeds()
        .output();
  }

  @Test
  void aTaskHasTheSameDescriptorsSignalsUmaskLimitsAndAffinityAsWithoutThePlugin() {
    cluster.setup("host=service");
    String underService = look();
    switchHost("embedded");
    cluster.awaitEmptyQueue();
    String embedded = look();
    assertThat(cluster.slurmdLog()).contains("host: node service", "host: embedded JVM");
    cluster.awaitEmptyQueue();
    cluster.root("sed -i /spank_stepfence/d /etc/slurm/plugstack.conf").succeeds();

    String without = look();

    assertThat(without).contains("SigBlk", "0027", "Max open files");
    assertThat(underService).isEqualTo(without);
    assertThat(embedded).isEqualTo(without);
  }

  @Test
  void theShimExportsOnlyWhatSlurmLooksFor() throws IOException, InterruptedException {
    String encoded = cluster.root("base64 -w0 /usr/lib/*/slurm-wlm/spank_stepfence.so").output();
    Path shim = Files.write(work.resolve("shim.so"), java.util.Base64.getDecoder().decode(encoded));

    Process nm = new ProcessBuilder("nm", "-D", "--defined-only", "-j", shim.toString()).start();

    assertThat(new String(nm.getInputStream().readAllBytes(), UTF_8).lines())
        .hasSize(16)
        .allMatch(
            name -> name.matches("slurm_spank_.*|plugin_(name|type|version)|spank_plugin_version"));
    assertThat(nm.waitFor()).isZero();
  }

  @Test
  void aHealthyLaunchStartsNoJvmInSrunOrSlurmdAndLoadsNoNativeHelper() {
    cluster.setup("host=embedded");

    Result maps =
        cluster.root(
            "srun sh -c 'grep -ho \"libjvm\\|jnidispatch\\|libjffi\\|stepfence/.*jsa\" /proc/$PPID/maps | sort -u;"
                + " for p in $(pgrep -x \"srun|slurmd|java\"); do grep -l libjvm /proc/$p/maps; done; true'");

    assertThat(maps.succeeds().lines())
        .hasSize(2)
        .contains("libjvm")
        .anyMatch(l -> l.endsWith(".jsa"));
  }
}
