package org.stepfence.proctrack.supervise;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.stepfence.accounting.KillRecord;

class KillRateLimiterTest {
  @Test
  void anHourOfKillsTakesFewMessagesAndLosesNone() {
    KillRateLimiter teller = new KillRateLimiter();
    KillRecord kill =
        new KillRecord(
            "", "n", 1, null, "0", 0, null, null, null, null, null, null, Map.of(), null, "process",
            null, null, null, false);
    long counted = 0;
    int messages = 0;
    for (int tenth = 0; tenth <= 36_000; tenth++) {
      Instant now = Instant.ofEpochMilli(1_000_000 + 100L * tenth);
      boolean last = tenth == 36_000;
      for (List<String> message :
          List.of(
              last ? List.<String>of() : teller.tell(kill, now),
              teller.summary(last ? Instant.MAX : now))) {
        if (!message.isEmpty()) {
          Matcher summary = Pattern.compile("([0-9]+) more").matcher(message.get(0));
          counted += summary.find() ? Long.parseLong(summary.group(1)) : 1;
          messages++;
        }
      }
    }
    assertThat(counted).isEqualTo(36_000);
    assertThat(messages).isLessThan(30);
  }
}
