package org.stepfence.accounting.waste;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives each text a number. Past a limit, further texts share one. */
final class Labels {
  private static final int MOST = 100_000;
  private static final String OTHERS = "(others)";

  private final List<String> texts = new ArrayList<>(List.of("(unknown)"));
  private final Map<String, Integer> numbers = new HashMap<>();

  int numberOf(@Nullable String text) {
    if (text == null || text.isEmpty()) {
      return JobPart.NONE;
    }
    return numbers.computeIfAbsent(
        texts.size() <= MOST || numbers.containsKey(text) ? text : OTHERS,
        added -> {
          texts.add(added);
          return texts.size() - 1;
        });
  }

  String textOf(int number) {
    return texts.get(number);
  }
}
