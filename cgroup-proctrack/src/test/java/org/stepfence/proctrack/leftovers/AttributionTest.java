package org.stepfence.proctrack.leftovers;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AttributionTest {
  private static final long LAG = 2;

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "memory.stat is behind,                        199,   0, 200, 200, 200",
    "memory.stat has not seen the deletion,          2,   0, 300,   0,   0",
    "the user has older files too,                 200,   0, 500, 200, 200",
    "another job of the user has files too,        200,   0, 500, 500, 200",
    "it filled a file that was there,              200,   0, 200,   0, 200",
    "its own tmpfs goes with it,                   200,   0,   0,   0,   0",
    "an earlier step left some,                     50, 200, 250, 250, 250",
    "it has deleted what an earlier step left,      50, 200, 350,  50,  50"
  })
  void whatAJobLeft(String when, long charged, long earlier, long owned, long recent, long left) {
    assertThat(Attribution.leftByJob(charged, LAG, earlier, owned, recent)).isEqualTo(left);
  }

  @Test
  void whereFilesCannotBeCountedTheKernelsFiguresStand() {
    long unknown = Inventory.UNKNOWN;
    assertThat(Attribution.leftByJob(50, LAG, 200, unknown, unknown)).isEqualTo(250);
    assertThat(Attribution.divide(120, LAG, List.of(new Attribution.Claim(200, unknown, 30))))
        .containsExactly(120L);
  }

  @Test
  void aRunningJobsFilesAreNotTakenForThoseThatItsUserHasDeleted() {
    List<Attribution.Claim> claims =
        List.of(new Attribution.Claim(200, 200, 200), new Attribution.Claim(300, 300, 0));
    assertThat(Attribution.divide(299, LAG, claims)).containsExactly(0L, 300L);
  }

  @Test
  void aRunningJobsSharedMemoryThatIsInNoFileHidesNothing() {
    assertThat(Attribution.divide(200, LAG, List.of(new Attribution.Claim(200, 200, 500))))
        .containsExactly(200L);
  }
}
