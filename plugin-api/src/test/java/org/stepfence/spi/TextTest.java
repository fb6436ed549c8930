package org.stepfence.spi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class TextTest {
  @Test
  void twoSwappedLettersAreOneSlip() {
    assertThat(Text.nearest("mni", List.of("max", "min"))).isEqualTo("min");
    assertThat(Text.nearest("onw", List.of("now!", "on!!", "own"))).isEqualTo("own");
  }

  @Test
  void jsonInAsciiKeepsNothingThatATerminalActsOn() {
    assertThat(Text.asciiJson("{\"a\":\"é\u009b\u007f😀\"}"))
        .isEqualTo("{\"a\":\"\\u00e9\\u009b\\u007f\\ud83d\\ude00\"}");
  }
}
