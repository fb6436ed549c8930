package org.stepfence.proctrack.supervise;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.stepfence.proctrack.relay.Message.Holding;

class TotalPolicyTest {
  private static Holding on(String node, long bytes) {
    return new Holding(node, 1, bytes, 200, false);
  }

  /** Three nodes share 600, and the third never answers. */
  @ParameterizedTest
  @CsvSource({
    "400, 40, false, ",
    "400, 300, false, 700",
    "300, 400, false, ",
    "400, 40, true, 440",
    "350, 40, true, "
  })
  void theNodeFurthestAboveItsPartHasTheKill(
      long own, long other, boolean countsSilence, Long sum) {
    assertThat(TotalPolicy.passed(600, on("a", own), List.of(on("b", other)), countsSilence))
        .isEqualTo(sum == null ? OptionalLong.empty() : OptionalLong.of(sum));
  }

  @Test
  void aNodeThatIsCutOffFallsBackToItsPart() {
    assertThat(TotalPolicy.passed(600, on("a", 200), List.of(), true)).isEmpty();
    assertThat(TotalPolicy.passed(600, on("a", 201), List.of(), true)).isPresent();
  }

  @Test
  void ofTwoEqualNodesJustOneHasIt() {
    assertThat(TotalPolicy.passed(600, on("a", 400), List.of(on("b", 400)), false)).isEmpty();
    assertThat(TotalPolicy.passed(600, on("b", 400), List.of(on("a", 400)), false)).hasValue(800);
  }
}
