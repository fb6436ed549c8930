package org.stepfence.proctrack.rules;

import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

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
      names.add(isCaseless(selector) ? name.strip().toLowerCase(Locale.ROOT) : name.strip());
    }
    return new Names(selector, names);
  }

  // Slurm's database keeps these in lower case, however they were typed.
  private static boolean isCaseless(Selector selector) {
    return selector == Selector.ACCOUNT || selector == Selector.QOS;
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

  record Names(Selector selector, Set<String> names) implements Condition {
    @Override
    public boolean holdsFor(Subject job) {
      return switch (selector) {
        case USER -> names.contains(Long.toString(job.uid())) || has(job.userName());
        case GROUP -> hasGid(job.gids()) || !Collections.disjoint(names, job.groupNames());
        case PARTITION -> names.contains(job.record().partition());
        case ACCOUNT -> has(job.record().account());
        case QOS -> has(job.record().qos());
        case NODE -> throw new IllegalStateException("nodes are matched by host list");
      };
    }

    private boolean has(Optional<String> name) {
      return name.isPresent()
          && names.contains(
              isCaseless(selector) ? name.get().toLowerCase(Locale.ROOT) : name.get());
    }

    private boolean hasGid(List<Long> gids) {
      for (long gid : gids) {
        if (names.contains(Long.toString(gid))) {
          return true;
        }
      }
      return false;
    }
  }
}
