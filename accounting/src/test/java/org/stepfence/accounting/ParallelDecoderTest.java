package org.stepfence.accounting;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ParallelDecoderTest {
  private static final int LINES = 5000;

  @Test
  void manyBatchesComeInOrderAndEachDamagedLineCostsOnlyItself() throws IOException {
    RecordLines lines =
        (wanted, receiver) -> {
          for (int i = 0; i < LINES; i++) {
            receiver.accept((i % 100 == 0 ? "x" : i) + " ".repeat(1000));
          }
          return 0;
        };
    List<Integer> even = new ArrayList<>();

    long damaged =
        lines.decode(
            "",
            line -> Optional.of(Integer.valueOf(line.strip())).filter(i -> i % 2 == 0),
            even::add);

    assertThat(damaged).isEqualTo(LINES / 100);
    assertThat(even)
        .isEqualTo(
            IntStream.range(0, LINES).filter(i -> i % 2 == 0 && i % 100 != 0).boxed().toList());
  }
}
