package org.stepfence.proctrack.leftovers;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The kernel knows how much a cgroup holds but not whose it is, and a file has an owner but no job.
 * These sums bring the two together. All amounts are bytes.
 */
final class Attribution {
  /**
   * What is known of one user below one root.
   *
   * @param left what the user's jobs left as they ended
   * @param owned the user's files and segments now
   * @param running the shared memory of the user's running jobs, which may be part of those
   */
  record Claim(long left, long owned, long running) {}

  private Attribution() {}

  /**
   * What a job has left.
   *
   * @param charged what its cgroup holds, give or take the {@code lag} of memory.stat
   * @param earlier what it had left in cgroups that are gone; a later step may have deleted that
   * @param recent the part of what its user owns that has changed since the job began
   */
  static long leftByJob(long charged, long lag, long earlier, long owned, long recent) {
    long all = Math.max(charged, Math.min(charged + earlier, recent));
    return Math.abs(recent - all) <= lag ? recent : Math.min(all, owned);
  }

  /**
   * Divides what a root holds beyond its running jobs: first by what cannot be a running job's, and
   * then by what may be.
   */
  static List<Long> divide(long unexplained, long lag, List<Claim> claims) {
    List<Long> shares = new ArrayList<>(Collections.nCopies(claims.size(), 0L));
    long rest = unexplained;
    for (boolean sure : List.of(true, false)) {
      for (int i = 0; i < claims.size(); i++) {
        Claim claim = claims.get(i);
        long most = Math.min(claim.left, Math.max(0, claim.owned - (sure ? claim.running : 0)));
        long wanted = most - shares.get(i);
        long given = sure && rest > 0 && wanted <= rest + lag ? wanted : Math.min(wanted, rest);
        shares.set(i, shares.get(i) + given);
        rest = Math.max(0, rest - given);
      }
    }
    return shares;
  }
}
