package org.stepfence.accounting.waste;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Demand;
import org.stepfence.accounting.JobInfo;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.Outcome;
import org.stepfence.accounting.WatchOnly;
import org.stepfence.accounting.waste.WasteReport.Grouping;

/**
 * The few fields of a record that a summary of many jobs needs. Skipping the rest halves the time.
 */
record SlimRecord(
    int version,
    String type,
    String time,
    String node,
    long job,
    @Nullable String jobName,
    long uid,
    double seconds,
    boolean wholeJob,
    @Nullable LimitRecord limit,
    long needBytes,
    long kills,
    @Nullable JobInfo jobInfo,
    @Nullable Demand demand,
    @Nullable Demand jobDemand,
    @Nullable List<LimitRecord> killLimits,
    @Nullable WatchOnly watchOnly,
    @Nullable Outcome outcome) {

  /** A later release's step has its kills in its own record, which also knows their run. */
  boolean isCountedElsewhere() {
    return type.equals("kill") && jobInfo != null;
  }

  JobPart toPart(Grouping by, Labels groups, Labels nodes, Labels limits) {
    JobPart part = new JobPart();
    part.job = (int) job;
    part.run = jobInfo == null ? 0 : (int) jobInfo.restarts();
    part.node = nodes.numberOf(node);
    if (jobName != null) {
      part.setShown(jobName);
    }
    part.group = groups.numberOf(group(by));
    part.groupIsSlurms = wholeJob;
    long end = Instant.parse(time).getEpochSecond();
    part.end = (int) end;
    part.start = (int) (end - Math.round(seconds));
    if (type.equals("kill")) {
      part.kills = 1;
      part.killLimit = limits.numberOf(limit == null ? null : limit.kind());
      return part;
    }
    if (jobInfo != null) {
      part.kills = (int) kills;
      part.killLimit = limits.numberOf(killLimits == null ? null : killLimits.get(0).kind());
    }
    Long asked =
        jobInfo != null
            ? jobInfo.askedBytes()
            : limit != null && limit.kind().equals("job") ? Long.valueOf(limit.bytes()) : null;
    part.askedMib = asked == null ? 0 : JobPart.mebibytes(asked);
    if (demand != null || watchOnly == null) {
      part.needMib =
          JobPart.mebibytes(Math.max(needBytes, jobDemand == null ? 0 : jobDemand.needBytes()));
    }
    if (demand != null && demand.thrashing() != null) {
      part.needMib = Math.max(part.needMib, part.askedMib);
    }
    if (outcome != null) {
      part.note(outcome);
    }
    if (watchOnly != null) {
      part.wouldKill =
          limits.numberOf(watchOnly.wouldKill() == null ? null : watchOnly.wouldKill().rule());
      part.wouldRefuse = watchOnly.wouldRefuse() != null;
    }
    return part;
  }

  private @Nullable String group(Grouping by) {
    return switch (by) {
      case USER -> Long.toString(uid);
      case ACCOUNT -> jobInfo == null ? null : jobInfo.account();
      case PARTITION -> jobInfo == null ? null : jobInfo.partition();
      case NAME -> jobInfo == null ? null : jobInfo.name();
    };
  }
}
