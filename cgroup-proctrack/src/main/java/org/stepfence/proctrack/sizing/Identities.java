package org.stepfence.proctrack.sizing;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongFunction;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Selector;
import org.stepfence.proctrack.query.Description.Identity;

/** Asks the name service once for each user, and only if a rule selects by user or group. */
final class Identities {
  private final LongFunction<Identity> source;
  private final Map<Long, Identity> known = new HashMap<>();

  Identities(RuleSet rules, LongFunction<Identity> nameService) {
    this.source =
        rules.mentions(Selector.USER).isEmpty() && rules.mentions(Selector.GROUP).isEmpty()
            ? uid -> new Identity(Optional.of(uid), Optional.empty(), List.of(), Set.of())
            : nameService;
  }

  Identity of(long uid) {
    return known.computeIfAbsent(uid, source::apply);
  }
}
