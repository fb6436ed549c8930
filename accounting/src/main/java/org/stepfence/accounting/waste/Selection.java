package org.stepfence.accounting.waste;

import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which past jobs count. An empty set takes all.
 *
 * @param until null for now; a job counts if it ended before then
 */
public record Selection(
    Instant since,
    @Nullable Instant until,
    Set<Long> users,
    Set<String> accounts,
    Set<String> partitions) {

  public static Selection since(Instant since) {
    return new Selection(since, null, Set.of(), Set.of(), Set.of());
  }

  /** With these users in place of its own. */
  public Selection of(Set<Long> uids) {
    return new Selection(since, until, uids, accounts, partitions);
  }

  boolean hasUser(long uid) {
    return users.isEmpty() || users.contains(uid);
  }

  /** Either is null if it is unknown. */
  boolean hasPlace(@Nullable String account, @Nullable String partition) {
    return (accounts.isEmpty() || (account != null && accounts.contains(account)))
        && (partitions.isEmpty() || (partition != null && partitions.contains(partition)));
  }

  boolean hasEnd(Instant end) {
    return end.getEpochSecond() >= since.getEpochSecond() && (until == null || end.isBefore(until));
  }
}
