package org.stepfence.proctrack.config;

import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import org.stepfence.proctrack.config.RuleSet.Subject;
import org.stepfence.spi.HostList;

/**
 * One selector of a line, with its list.
 *
 * @param names a whole host list counts as one
 * @param has whether a name is in the list
 * @param words the names that are no numbers, which alone need the name service
 */
record Condition(Selector selector, Set<String> names, Predicate<String> has, Set<String> words) {
  /** Throws {@link IllegalArgumentException} with the cause and the fix. */
  static Condition parse(Selector selector, String list) {
    if (list.contains("=")) {
      throw new IllegalArgumentException(
          "a setting has run into the list; put a space before it, outside any quotes");
    }
    if (selector == Selector.NODE) {
      return new Condition(selector, Set.of(list), new HostList(list)::contains, Set.of());
    }
    Set<String> names = new LinkedHashSet<>();
    for (String name : list.split(",", -1)) {
      if (name.isBlank()) {
        throw new IllegalArgumentException(
            "a name is missing; write names with one comma between them");
      }
      names.add(spelled(selector, name.strip()));
    }
    Set<String> words = new LinkedHashSet<>(names);
    words.removeIf(HostList::isNumber);
    return new Condition(selector, names, names::contains, words);
  }

  // Slurm's database keeps these in lower case, however they were typed.
  private static String spelled(Selector selector, String name) {
    boolean caseless = selector == Selector.ACCOUNT || selector == Selector.QOS;
    return caseless ? name.toLowerCase(Locale.ROOT) : name;
  }

  boolean holdsFor(Subject job) {
    return switch (selector) {
      case NODE -> has.test(job.nodeName());
      case USER -> has.test(Long.toString(job.uid())) || (!words.isEmpty() && job.isUser(words));
      case GROUP ->
          job.gids().stream().map(String::valueOf).anyMatch(has)
              || (!words.isEmpty() && job.isInGroup(words));
      case PARTITION -> has.test(job.partition());
      case ACCOUNT -> job.account().map(name -> spelled(selector, name)).filter(has).isPresent();
      case QOS -> job.qos().map(name -> spelled(selector, name)).filter(has).isPresent();
    };
  }
}
