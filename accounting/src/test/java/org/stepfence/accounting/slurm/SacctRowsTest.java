package org.stepfence.accounting.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SacctRowsTest {
  /** The step's cells are MaxRSS, AveRSS, NTasks and NNodes. */
  @ParameterizedTest
  @CsvSource({
    "60G|60G|1|1, 61440, 61440",
    "20G|1G|64|2, 65536, 65536",
    "1024K|1048576|64|2, 64, 32",
    "2M||3|2, 6, 4",
    "|||, 0, 0"
  })
  void aNodeHoldsAtMostItsTasksAndAtMostAllOfThem(String step, long allMib, long nodeMib) {
    List<Accounting.Accounted> jobs = new ArrayList<>();
    SacctRows rows = new SacctRows("|", jobs::add);
    rows.take("7|7|1500|alice|a|batch|9|100|COMPLETED|normal|n[1-2]|mem=1G|mem=1G||||2|91||name");
    rows.take("7.0|7.0|||a||9|100|COMPLETED||n1||mem=1G|" + step + "|91||orted");
    rows.finish();

    assertThat(jobs.get(0).resources().rssBytes()).isEqualTo(allMib << 20);
    assertThat(jobs.get(0).resources().nodeRssBytes()).isEqualTo(nodeMib << 20);
  }

  /** The digest is of a run with a kill at the time 500. */
  @ParameterizedTest
  @CsvSource({
    "OUT_OF_MEMORY, n1, 400, true",
    "CANCELLED, None assigned, None, false",
    "NODE_FAIL, n1, 400, false",
    "FAILED, n1, 700, false"
  })
  void aRunDoesNotKeepTheDigestOfAnEarlierOne(
      String state, String nodes, String start, boolean hasDigest) {
    List<Accounting.Accounted> jobs = new ArrayList<>();
    SacctRows rows = new SacctRows("|", jobs::add);
    rows.take(
        "7|7|1500|alice|a|batch|0|900|%s|normal|%s|mem=1G|||||1|%s|".formatted(state, nodes, start)
            + "stepfence v1 kills=1 first_kill=500,n1,0,job,1M, end=out_of_memory advice=more|name");
    rows.finish();

    assertThat(jobs.get(0).comment().isEmpty()).isNotEqualTo(hasDigest);
  }
}
