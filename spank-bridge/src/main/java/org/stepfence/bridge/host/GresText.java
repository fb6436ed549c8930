package org.stepfence.bridge.host;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.stepfence.api.Gres;
import org.stepfence.api.IdSet;

/** The controller's words for a job's GRES on one node. */
final class GresText {
  /**
   * As {@code gpu:2(IDX:0-1)}, {@code gpu:a100:2(IDX:0,2)}, {@code nic(CNT:2)} or {@code
   * shard:3(0/8,3/8)}.
   */
  private static final String ONE =
      "([^:(,]+)(?::([^:(,]+))?(?::([0-9]+)\\((?:IDX:([0-9,-]+)|[^)]*)\\)|\\(CNT:([0-9]+)\\))";

  private GresText() {}

  static List<Gres> parse(String text) {
    if (text.isEmpty()) {
      return List.of(); // Most jobs need not pay for the pattern.
    }
    List<Gres> all = new ArrayList<>();
    for (Matcher one = Pattern.compile(ONE).matcher(text); one.find(); ) {
      all.add(
          new Gres(
              one.group(1),
              Optional.ofNullable(one.group(2)),
              Long.parseLong(one.group(one.group(3) == null ? 5 : 3)),
              IdSet.parse(one.group(4) == null ? "" : one.group(4))));
    }
    return List.copyOf(all);
  }
}
