package org.stepfence.cli.explain;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.stepfence.cli.system.Accounts;

/** A described job's user and groups, with as much as this machine knows of them. */
public record Identity(
    Optional<Long> uid, Optional<String> name, List<Long> gids, Set<String> groupNames) {
  /** With no groups given, they are the user's own. */
  public static Identity of(Accounts accounts, String user, List<String> groups) {
    Optional<Long> uid = accounts.uid(user);
    Optional<String> name =
        uid.isPresent() && user.matches("[0-9]+")
            ? accounts.userName(uid.get())
            : Optional.of(user);
    List<Long> gids =
        groups.isEmpty()
            ? name.map(accounts::gids).orElse(List.of())
            : groups.stream().flatMap(group -> accounts.gid(group).stream()).toList();
    Set<String> names = new TreeSet<>(groups);
    gids.forEach(gid -> accounts.groupName(gid).ifPresent(names::add));
    return new Identity(uid, name, gids, names);
  }
}
