package org.stepfence.accounting;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.StepRecord.StepRequest;

/** The least memory on one node with which the same work would start, and would not be killed. */
final class SafeMemory {

  private SafeMemory() {}

  /** For the step's own memory option. Null if it was not measured. */
  static @Nullable Long forStep(StepRecord step, long asked) {
    Demand demand = step.demandOrPeak();
    if (demand == null) {
      return null;
    }
    StepRequest request = step.requestOrUnknown();
    long least = Objects.requireNonNullElse(request.leastBytes(), 0L);
    return allocation(demand, least, request.alertPercent(), step.limit(), asked);
  }

  /** For the job's memory option, as far as this step shows. Null if it was not measured. */
  static @Nullable Long forJob(StepRecord step, @Nullable LimitRecord jobLimit, long jobAsked) {
    StepRequest request = step.requestOrUnknown();
    long stepAsked = Objects.requireNonNullElse(request.bytes(), jobAsked);
    Long own = forStep(step, stepAsked);
    if (own == null) {
      return null;
    }
    long wanted = Math.max(own, Objects.requireNonNullElse(request.togetherBytes(), 0L));
    if (step.jobDemand() != null) {
      wanted =
          Math.max(
              wanted, allocation(step.jobDemand(), 0, request.alertPercent(), jobLimit, jobAsked));
    }
    JobInfo job = step.jobInfo();
    if (job == null) {
      // A record of the first release does not say what its step asked for, so its limit must do.
      return step.limit() == null || step.isLimitedAsItsJob()
          ? wanted
          : Math.max(wanted, step.limit().bytes());
    }
    // A step on some of the job's CPUs gets only their part of whatever the job asks for. An option
    // that repeats the job's may well be taken from its variable.
    boolean inheritsPart =
        stepAsked < jobAsked
            && (job.request() == null || !job.request().isPerNode())
            && (request.own() == null || request.own().equals(job.request()));
    return inheritsPart
        ? Math.max(wanted, Math.round((double) own * jobAsked / stepAsked))
        : wanted;
  }

  // The alert's line gets less room than the limit, since the job lives on if it passes that.
  private static double withRoomBelow(double alertShare, long bytes) {
    double line = Math.max(bytes * 1.1, bytes + Demand.LEAST_HEADROOM / 2.0);
    return Math.max((double) Demand.withHeadroom(bytes), line / alertShare);
  }

  private static long allocation(
      Demand demand,
      long least,
      @Nullable Double alertPercent,
      @Nullable LimitRecord limit,
      long asked) {
    double share = alertPercent == null ? 1 : alertPercent / 100;
    long wanted =
        Math.max(
            Math.max(least, Demand.withHeadroom(demand.withRoom())),
            (long) Math.min(Demand.UNBOUNDED, withRoomBelow(share, demand.boundBytes())));
    if (limit != null && demand.readBackBytes() > 0) {
      wanted = Math.max(wanted, limit.bytes());
    }
    // With what it had, it would pass its signal's or the warning's line again.
    boolean needsMore =
        limit != null
            && limit.followsRequest()
            && share < 1
            && demand.needBytes() >= share * limit.bytes();
    if (limit != null && limit.bytes() < asked && limit.followsRequest()) {
      // AllowedRAMSpace below 100 lets it use only a part of what it asks for.
      wanted = Math.round((double) wanted * asked / limit.bytes());
    } else if (limit != null && demand.boundBytes() <= limit.bytes() && !needsMore) {
      wanted = Math.min(wanted, limit.bytes());
    }
    // What it had was enough, and more might not fit on any node.
    return demand.boundBytes() <= asked && !needsMore ? Math.min(wanted, asked) : wanted;
  }
}
