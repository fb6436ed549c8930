package org.stepfence.accounting.waste;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Demand;
import org.stepfence.accounting.Outcome;
import org.stepfence.accounting.RecordJson;
import org.stepfence.accounting.StepRecord;
import org.stepfence.accounting.WatchOnly;
import org.stepfence.accounting.waste.WasteReport.Grouping;

/**
 * The few fields of a record that a summary of many jobs needs. Skipping the rest halves the time.
 */
record SlimRecord(
    int version,
    String type,
    String time,
    @Nullable String node,
    long job,
    @Nullable String jobName,
    @Nullable String step,
    long uid,
    double seconds,
    boolean wholeJob,
    @Nullable Limit limit,
    long needBytes,
    long kills,
    @Nullable Job jobInfo,
    @Nullable Need demand,
    @Nullable Need jobDemand,
    @Nullable List<Limit> killLimits,
    @Nullable WatchOnly watchOnly,
    @Nullable Outcome outcome) {
  private static final Pattern UTC =
      Pattern.compile("\\d{4}-\\d\\d-\\d\\dT([01]\\d|2[0-3]):\\d\\d:[0-5]\\d(\\.\\d{1,9})?Z");

  record Limit(@Nullable String kind, long bytes) {}

  record Job(
      @Nullable String name,
      @Nullable String partition,
      @Nullable String account,
      long restarts,
      @Nullable Long askedBytes) {}

  record Need(long needBytes, Demand.@Nullable Thrashing thrashing) {}

  /** Throws if the line is damaged, or of a later version. */
  static Optional<JobPart> decode(String line, Grouping by, Selection selection) {
    SlimRecord record = RecordJson.decodeAs(SlimRecord.class, line);
    boolean isKill = record.type.equals("kill");
    // A later release's step has its kills in its own record, which also knows their run.
    if ((isKill && record.jobInfo != null) || !selection.hasUser(record.uid)) {
      return Optional.empty();
    }
    JobPart part = record.toPart(by, selection);
    part.facts =
        by == Grouping.NAME && !isKill
            ? Run.Facts.of(RecordJson.decodeAs(StepRecord.class, line))
            : null;
    return Optional.of(part);
  }

  private JobPart toPart(Grouping by, Selection selection) {
    RecordJson.requireVersion(version);
    long allocated = limit != null && "job".equals(limit.kind) ? limit.bytes : 0;
    Job info = jobInfo != null ? jobInfo : new Job(null, null, null, 0, allocated);
    JobPart part = JobPart.of(job, jobName, end(), Math.round(seconds));
    part.run = (int) info.restarts;
    part.node = Objects.requireNonNullElse(node, "");
    // Only a batch script's variables are Slurm's own. An srun's are what its user claims.
    String account = "batch".equals(step) ? info.account : null;
    String partition = "batch".equals(step) ? info.partition : null;
    part.group = by.of(uid, account, partition, info.name);
    part.isInPlace = selection.hasPlace(account, partition);
    part.groupIsSlurms = wholeJob;
    if (type.equals("kill")) {
      part.kills = 1;
      part.killLimit = kind(limit);
      return part;
    }
    if (jobInfo != null) {
      part.kills = (int) kills;
      part.killLimit = kind(killLimits == null ? null : killLimits.get(0));
    }
    part.askedMib = info.askedBytes == null ? 0 : JobPart.mebibytes(info.askedBytes);
    if (demand != null || watchOnly == null) {
      part.needMib =
          JobPart.mebibytes(Math.max(needBytes, jobDemand == null ? 0 : jobDemand.needBytes));
    }
    if (demand != null && demand.thrashing != null) {
      part.needMib = Math.max(part.needMib, part.askedMib);
    }
    if (outcome != null) {
      part.note(outcome);
    }
    if (watchOnly != null) {
      part.wouldKill = watchOnly.wouldKill() == null ? "" : watchOnly.wouldKill().rule();
      part.wouldRefuse = watchOnly.wouldRefuse() != null;
      part.wasOnlyWatched = true;
    }
    return part;
  }

  /** {@link Instant#parse} would take a sixth of a report's time, so it gets only the odd forms. */
  private Instant end() {
    if (!UTC.matcher(time).matches()) {
      return Instant.parse(time);
    }

    LocalDate day = LocalDate.of(100 * twoDigits(0) + twoDigits(2), twoDigits(5), twoDigits(8));
    return day.atTime(twoDigits(11), twoDigits(14), twoDigits(17)).toInstant(ZoneOffset.UTC);
  }

  private int twoDigits(int at) {
    return Integer.parseInt(time, at, at + 2, 10);
  }

  private static String kind(@Nullable Limit limit) {
    return limit == null || limit.kind == null ? "" : limit.kind;
  }
}
