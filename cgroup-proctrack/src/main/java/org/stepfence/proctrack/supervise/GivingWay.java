package org.stepfence.proctrack.supervise;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.SharingRecord;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.plan.Plan;

/**
 * A kill that is not the job's own: other jobs needed the memory. Pure.
 *
 * @param asBorrower whether it held more than it asked for
 * @param toLeftovers whether the node is short because of what ended jobs left there
 */
record GivingWay(boolean asBorrower, boolean toLeftovers) {

  /** Empty for a job that was above its share without a loan, or that passed the limit alone. */
  static Optional<GivingWay> of(
      long job,
      Plan plan,
      boolean hadLoan,
      @Nullable LimitRecord limit,
      @Nullable SharingRecord sharing) {
    if (plan.isSized()) {
      return ofSized(plan, limit, sharing);
    }
    if (limit == null) {
      return Optional.empty();
    }
    boolean isHeldToShare =
        plan.share().isPresent()
            && plan.effectiveJob()
                .filter(own -> own.size().compareTo(plan.share().get()) <= 0)
                .isPresent();
    if (sharing == null) {
      boolean isMachine = limit.limitKind().equals(Optional.of(LimitKind.MACHINE));
      return isMachine && isHeldToShare
          ? Optional.of(new GivingWay(hadLoan, false))
          : Optional.empty();
    }
    long share =
        sharing.holders().stream()
            .filter(holder -> holder.job() == job)
            .mapToLong(SharingRecord.Holder::shareBytes)
            .findAny()
            .orElse(plan.share().orElse(Size.ZERO).bytes());
    boolean isAbove = sharing.jobBytes() > share;
    // A loan is also taken back for other jobs' cache, which they do not count as held.
    boolean wasTakenBack =
        sharing.otherJobs() > 0
            && SharingRecord.Reason.BORROWED.toString().equals(sharing.chosenFor());
    boolean wasAlone =
        !wasTakenBack && sharing.otherJobsBytes() + sharing.leftBytes() < limit.bytes() / 20;
    if (wasAlone || (isAbove && !isHeldToShare)) {
      return Optional.empty();
    }
    return Optional.of(
        new GivingWay(
            plan.loan().isPresent() && (isAbove || hadLoan), sharing.blamesLeftovers(limit)));
  }

  /** Only at a limit that it would have had anyway is the kill the job's own. */
  private static Optional<GivingWay> ofSized(
      Plan plan, @Nullable LimitRecord limit, @Nullable SharingRecord sharing) {
    long asked = plan.share().orElseThrow().bytes();
    boolean isOwn =
        limit != null
            && switch (limit.limitKind().orElse(LimitKind.MACHINE)) {
              case JOB -> limit.bytes() >= asked;
              case STEP -> limit.bytes() >= plan.stepShare().orElse(Size.ZERO).bytes();
              case TASK, SITE_CAP -> true;
              default -> false;
            };
    return isOwn
        ? Optional.empty()
        : Optional.of(
            new GivingWay(
                sharing != null && sharing.jobBytes() > asked,
                sharing != null && limit != null && sharing.blamesLeftovers(limit)));
  }

  /** By how much its request is to grow. */
  double growth(Plan plan) {
    return asBorrower
        ? (double) plan.job().orElseThrow().size().bytes() / plan.share().orElseThrow().bytes()
        : 1;
  }
}
