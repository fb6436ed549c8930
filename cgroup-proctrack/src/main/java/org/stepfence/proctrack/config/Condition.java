package org.stepfence.proctrack.config;

import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.stepfence.proctrack.config.RuleSet.Subject;
import org.stepfence.spi.HostList;

/** One selector of a line, with its list. */
sealed interface Condition {
  Selector selector();

  boolean holdsFor(Subject job);

  /** Throws {@link IllegalArgumentException} with the cause and the fix. */
  static Condition parse(Selector selector, String list) {
    if (list.contains("=")) {
      throw new IllegalArgumentException(
          "a setting has run into the list; put a space before it, outside any quotes");
    }
    if (selector == Selector.NODE) {
      return new Nodes(new HostList(list));
    }

    Set<String> names = new LinkedHashSet<>();
    for (String name : list.split(",", -1)) {
      if (name.isBlank()) {
        throw new IllegalArgumentException(
            "a name is missing; write names with one comma between them");
      }
      names.add(spelled(selector, name));
    }
    Set<String> words = new LinkedHashSet<>(names);
    words.removeIf(HostList::isNumber);
    return new Names(selector, names, words);
  }

  // Slurm's database keeps these in lower case, however they were typed.
  private static String spelled(Selector selector, String name) {
    boolean caseless = selector == Selector.ACCOUNT || selector == Selector.QOS;
    return caseless ? name.strip().toLowerCase(Locale.ROOT) : name.strip();
  }

  record Nodes(HostList hosts) implements Condition {
    @Override
    public Selector selector() {
      return Selector.NODE;
    }

    @Override
    public boolean holdsFor(Subject job) {
      return hosts.contains(job.nodeName());
    }
  }

  /**
   * Matches by name or number.
   *
   * @param words the names that are no numbers, which alone need the name service
   */
  record Names(Selector selector, Set<String> names, Set<String> words) implements Condition {
    @Override
    public boolean holdsFor(Subject job) {
      return switch (selector) {
        case USER ->
            names.contains(Long.toString(job.uid())) || (!words.isEmpty() && job.isUser(words));
        case GROUP ->
            job.gids().stream().map(String::valueOf).anyMatch(names::contains)
                || (!words.isEmpty() && job.isInGroup(words));
        case PARTITION -> names.contains(job.partition());
        case ACCOUNT -> has(job.account());
        case QOS -> has(job.qos());
        case NODE -> throw new IllegalStateException("nodes are matched by host list");
      };
    }

    private boolean has(Optional<String> name) {
      return name.isPresent() && names.contains(name.get().toLowerCase(Locale.ROOT));
    }
  }
}
