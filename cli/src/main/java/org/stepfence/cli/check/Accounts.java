package org.stepfence.cli.check;

import java.util.List;
import java.util.Optional;

/** The machine's users and groups. */
public interface Accounts {
  /** The primary and all other groups; none for an unknown user. */
  List<Long> gids(String user);

  Optional<String> userName(long uid);

  Optional<String> groupName(long gid);

  Optional<Long> uidNamed(String name);

  Optional<Long> gidNamed(String name);

  /** From a number, which needs no account, or else a name. */
  default Optional<Long> uid(String user) {
    return number(user).or(() -> uidNamed(user));
  }

  /** As {@link #uid}. */
  default Optional<Long> gid(String group) {
    return number(group).or(() -> gidNamed(group));
  }

  private static Optional<Long> number(String text) {
    return Optional.of(text)
        .filter(id -> id.matches("[0-9]{1,10}"))
        .map(Long::valueOf)
        .filter(id -> id < 1L << 32);
  }
}
