package org.stepfence.proctrack.relay;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MessageTest {
  @Test
  void aMessageArrivesAsItWasSent() {
    for (Message message :
        List.of(
            new Message.Tell(Message.Topic.KILL, "a \"quote\", a\nbreak and \u00e9"),
            new Message.KillStep(4_000_000_000L, 3),
            new Message.EndJob(7),
            new Message.Rerun(7, true, Message.Reason.GAVE_WAY, 1.5, "node2"),
            new Message.Neared("80%"),
            new Message.Holding("node1", 7, 400, 300, true),
            new Message.Cause(""),
            new Message.SignalStep("near"),
            new Message.SignalScript("USR1", "near"),
            new Message.Tally("node2", 3, 1, 2, null))) {
      assertThat(Message.decode(message.encode())).contains(message);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "Tell",
        "Tell {",
        "Tell null",
        "Request {}",
        "Later {}",
        "1 KILL text",
        "EndJob {\"job\":\"x\"}"
      })
  void textThatIsNoMessageIsDropped(String text) {
    assertThat(Message.decode(text)).isEmpty();
  }
}
