package org.stepfence.proctrack.supervise;

import java.util.Comparator;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.plan.Limit;

/** How much a node has to lend, how much of it one job gets, and who gives it back. Pure. */
final class LendingPolicy {
  /** With less to give, a job that is stopped at its gate would get nowhere. */
  static final long LEAST_LOAN = 2 << 20;

  /** Loans end below the line at which the service kills, which leaves the lenders time to grow. */
  private static final double LINE = 0.96;

  /** Of what the machine has for jobs. The rest keeps the system's own files in memory. */
  private static final double USABLE = 0.97;

  private LendingPolicy() {}

  /**
   * The pool as far as the machine has it. {@code RealMemory} often leaves nothing for the system,
   * and a machine that runs out stalls every job before the kernel kills.
   */
  static Holdings onMachine(Holdings pool, Size available) {
    Size most = new Size((long) (USABLE * (pool.held() + available.bytes())));
    return most.bytes() < pool.shared().bytes()
        ? pool.under(new Limit(most, LimitKind.NODE_CAP, "what the system leaves for jobs"))
        : pool;
  }

  /**
   * What stands idle under a limit; negative if borrowers hold what others need. Up to its share, a
   * job's cache is its own.
   */
  static long room(Holdings holdings) {
    long taken = holdings.unfenced() + holdings.left();
    for (Holdings.Holder holder : holdings.holders()) {
      taken += Math.max(holder.bytes(), Math.min(holder.share(), holder.use().charged()));
    }
    return (long) ((holdings.holders().size() > 1 ? LINE : 1) * holdings.shared().bytes()) - taken;
  }

  /**
   * How much more a job may take for now. Files in a tmpfs outlive a kill, so even if all that it
   * took were such files, they would stay within its reservation.
   *
   * @param isInFiles whether its shared memory may be such files
   */
  static long mostToTake(long reservation, MemoryUse use, BooleanSupplier isInFiles) {
    long beside = reservation - use.shared();
    long least = Math.max(LEAST_LOAN, reservation / 4);
    return beside >= least || isInFiles.getAsBoolean() ? beside : least;
  }

  /** The borrower that gives way first. */
  static Optional<Holdings.Holder> victim(Holdings holdings) {
    return holdings.holders().stream()
        .filter(Holdings.Holder::borrows)
        .max(Comparator.comparingDouble(LendingPolicy::rank));
  }

  /** Those with {@code KillFirst}, then those above their request, and then the largest loan. */
  static double rank(Holdings.Holder borrower) {
    JobSettings settings = borrower.member().state().settings();
    boolean isAboveRequest =
        borrower.bytes() > settings.asAsked(new Size(borrower.share())).bytes();
    int group = (settings.get(Setting.KILL_FIRST) ? 2 : 0) + (isAboveRequest ? 1 : 0);
    return (borrower.bytes() - borrower.share()) * Math.pow(Size.LARGEST, group);
  }
}
