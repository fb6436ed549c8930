package org.stepfence.proctrack.config;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.api.Refusal;
import org.stepfence.proctrack.config.RuleSet.Subject;
import org.stepfence.proctrack.config.Setting.Assignment;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.Text;

/** One line: the jobs that it selects, and what it sets for them. */
record Rule(String origin, List<Condition> conditions, Map<Setting<?>, Assignment<?>> assignments) {
  /** Reads a line, and adds each of its mistakes to {@code problems}. */
  static Rule parse(ConfigLine line, List<String> problems) {
    Rule rule = new Rule(line.origin(), new ArrayList<>(), new TreeMap<>());
    int before = problems.size();
    for (ConfigLine.Setting setting : line.settings()) {
      try {
        rule.add(setting);
      } catch (IllegalArgumentException e) {
        problems.add(
            line.origin()
                + ": cannot use "
                + Text.quoted(setting.key() + "=" + setting.value())
                + ": "
                + e.getMessage());
      }
    }
    if (rule.assignments.isEmpty() && problems.size() == before) {
      problems.add(
          line.origin()
              + ": the line selects jobs but sets nothing; put its settings on the same line, or end it with a backslash");
    }
    rule.conditions.sort(Comparator.comparing(Condition::selector));
    return rule;
  }

  private void add(ConfigLine.Setting setting) {
    Optional<Selector> selector = Selector.named(setting.key());
    if (selector.isPresent()) {
      addCondition(selector.get(), setting.value());
      return;
    }
    Optional<Setting<?>> key = Setting.named(setting.key());
    if (key.isEmpty()) {
      throw new IllegalArgumentException(
          "unknown key; "
              + Text.close(setting.key(), spellings())
                  .map(name -> "did you mean " + name + "?")
                  .orElse("the keys are " + String.join(", ", spellings())));
    }
    for (Condition condition : conditions) {
      if (!key.get().allows(condition.selector())) {
        throw new IllegalArgumentException(
            key.get()
                + " is shared by jobs that may differ in "
                + condition.selector()
                + "; select it only by "
                + Stream.of(Selector.values())
                    .filter(key.get()::allows)
                    .map(Selector::toString)
                    .collect(Collectors.joining(", ")));
      }
    }
    assignments.put(key.get(), key.get().parse(setting.value().strip(), origin));
  }

  private void addCondition(Selector selector, String list) {
    if (!assignments.isEmpty()) {
      throw new IllegalArgumentException(
          "a selector follows a setting; move it to the start of the line");
    }
    for (Condition condition : conditions) {
      if (condition.selector() == selector) {
        throw new IllegalArgumentException(
            "the line selects by " + selector + " twice; write one list with commas");
      }
    }
    conditions.add(Condition.parse(selector, list));
  }

  private static List<String> spellings() {
    return Stream.of(Setting.all().toArray(), Selector.values(), new Object[] {"Plugin"})
        .flatMap(Stream::of)
        .map(Object::toString)
        .toList();
  }

  /** A fact that cannot be had refuses the job only if no other selector rules the line out. */
  boolean selects(Subject job) {
    Refusal doubt = null;
    for (Condition condition : conditions) {
      try {
        if (!condition.holdsFor(job)) {
          return false;
        }
      } catch (Refusal e) {
        doubt = e;
      }
    }
    if (doubt != null) {
      throw doubt;
    }
    return true;
  }

  /** Whether the line can hold for some job on the node. */
  boolean reaches(String node) {
    return conditions.stream()
        .allMatch(one -> one.selector() != Selector.NODE || one.has().test(node));
  }

  /** Whether it holds for every job there. */
  boolean selectsAllOn(String node) {
    return conditions.stream()
        .allMatch(one -> one.selector() == Selector.NODE && one.has().test(node));
  }
}
