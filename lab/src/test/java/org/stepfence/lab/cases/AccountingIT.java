package org.stepfence.lab.cases;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.GuestCase;

/** A job's summary in Slurm's accounting, with the kernel's figures. MariaDB is slow to emulate. */
@Tag("slow")
@Tag("accounting")
class AccountingIT extends GuestCase {
  private static final String UNEVEN = "srun sh -c 'exec hog $((20 + 100 * SLURM_NODEID)) 1'";

  private String commentOf(String job) {
    String sacct = "sacct -nXP -o AdminComment -j " + job;
    cluster.await("[[ $(" + sacct + ") ]]");
    return cluster.alice(sacct).succeeds().output();
  }

  @Test
  void sacctAndTheReportReadBackWhatTwoNodesNeededAndTheLimitBehindAKill() {
    cluster.assumeAccounting();
    cluster.setup("nodes=2", "accounting=yes");
    cluster.config("AdminComment=yes", "Partition=grid JobMemoryCapPerNode=80M");
    String healthy = submit("-N2 --mem=300", UNEVEN);
    assertThat(commentOf(healthy))
        .matches(
            "stepfence v1 need=12\\dM limit=300M asked=300M nodes=2 all_need=1[45]\\dM all_asked=600M end=completed advice=--mem=1[45]\\dM");
    String capped = submit("-N2 -p grid --mem=300 --fence-oom=job", UNEVEN + "; sleep 100");
    assertThat(commentOf(capped)).contains("limit=80M", "kill=site_cap", "advice=no_help");
    cluster.config("AdminComment=jobstats");
    String packed = submit("-N2 --mem=300", UNEVEN);
    assertThat(commentOf(packed)).startsWith("JS1:");

    // A login node has no records.
    cluster.root("rm " + Records.FILE + "*").succeeds();
    for (String job : List.of(healthy, packed)) {
      cluster
          .alice("stepfence report " + job)
          .succeeds()
          .prints("on 2 nodes", "needed about 12", "ask for --mem=1");
    }
    cluster
        .alice("stepfence report --since 1h --kills")
        .succeeds()
        .prints(capped, "kill at the site's cap");
    cluster.start("bob", "stepfence report " + healthy).finish().fails().neverPrints("MiB");
  }
}
