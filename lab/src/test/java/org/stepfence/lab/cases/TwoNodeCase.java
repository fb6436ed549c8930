package org.stepfence.lab.cases;

import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.stepfence.lab.GuestCase;
import org.stepfence.lab.Lab;
import org.stepfence.lab.Result;

/** One set-up for all tests of whole jobs, so that Slurm need not restart between them. */
@Tag("jobs")
abstract class TwoNodeCase extends GuestCase {
  static final String OUT_OF_MEMORY = "OUT_OF_MEMORY 0:125";

  /** Only the backfill scheduler starts heterogeneous jobs. */
  private static final String SLURM =
      "slurm=SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=2;ScronParameters=enable"
          + (Lab.ownTree() ? "" : ";PrologFlags=Contain");

  @BeforeEach
  void twoNodes() {
    twoNodesWith();
  }

  /** Alice's own report, which without the service only root can read. */
  Result reportOn(String job) {
    return cluster.start(Lab.service() ? "alice" : "root", "stepfence report " + job).finish();
  }

  void twoNodesWith(String... settings) {
    cluster.setup(
        Stream.concat(Stream.of("nodes=2", SLURM), Stream.of(settings)).toArray(String[]::new));
  }
}
