package org.stepfence.accounting.waste;

import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Outcome;

/**
 * One run of a job on one node; or on all, if it comes from Slurm's accounting. There may be
 * millions, so it is small. A text that is unknown is empty, and a new part adds nothing to
 * another.
 */
final class JobPart {
  static final Comparator<JobPart> BY_RUN =
      Comparator.comparingLong(JobPart::id).thenComparingInt(part -> part.run);
  static final Comparator<JobPart> BY_NODE = BY_RUN.thenComparing(part -> part.node);

  int job;
  int run;
  String node = "";

  /** The number before the separator of an array element's or a component's id, or 0. */
  private int leader;

  /** The number after it; negative for a component, counted from -1. */
  private int place;

  String group = "";
  boolean groupIsSlurms;

  /** Whether it is known to be in a selected account and partition. */
  boolean isInPlace;

  int askedMib;

  /** Negative if it was not measured. */
  int needMib = -1;

  /** Seconds since 1970, unsigned. */
  private int start = -1;

  private int end;

  /** Its own, without those at which it gave way. */
  int kills;

  boolean gaveWay;
  boolean borrowed;
  boolean wasOnlyWatched;
  String killLimit = "";
  String wouldKill = "";
  boolean wouldRefuse;
  Run.Source source = Run.Source.STEPFENCE;

  /** They would double its size, so only some histories keep them. */
  Run.@Nullable Facts facts;

  /** Some step of it finished well, and some step did not. */
  private boolean finished;

  private boolean unfinished;

  static JobPart of(long job, @Nullable String shown, Instant end, long seconds) {
    JobPart part = new JobPart();
    part.job = (int) job;
    part.end = (int) end.getEpochSecond();
    part.start = (int) (part.end - seconds);
    int separator = shown == null ? 0 : Math.max(shown.indexOf('_'), shown.indexOf('+'));
    // Elements that were cancelled before they ran share a row, as in 7_[1-4].
    if (shown != null && separator > 0 && !shown.contains("[")) {
      part.leader = Integer.parseUnsignedInt(shown, 0, separator, 10);
      int number = Integer.parseInt(shown, separator + 1, shown.length(), 10);
      part.place = shown.charAt(separator) == '_' ? number : -1 - number;
    }
    return part;
  }

  /** It must have its facts. The rest is of all its nodes. */
  Run toRun(String nodes, long allAskedMib, long allNeedMib) {
    return new Run(
        id(),
        shown(),
        nodes,
        Integer.toUnsignedLong(start),
        Integer.toUnsignedLong(end),
        finishedWell(),
        kills > 0,
        allAskedMib,
        Math.max(0, allNeedMib),
        Objects.requireNonNull(facts));
  }

  private long id() {
    return Integer.toUnsignedLong(job);
  }

  Instant end() {
    return Instant.ofEpochSecond(Integer.toUnsignedLong(end));
  }

  double hours() {
    return Integer.toUnsignedLong(end - start) / 3600.0;
  }

  String shown() {
    return leader == 0
        ? Long.toString(id())
        : Integer.toUnsignedString(leader) + (place >= 0 ? "_" + place : "+" + (-1 - place));
  }

  static int mebibytes(long bytes) {
    return (int) Math.min(Integer.MAX_VALUE, (bytes + (1 << 19)) >> 20);
  }

  /** Call it once the kills are counted. */
  void note(Outcome outcome) {
    kills = (int) Math.max(0, kills - outcome.gaveWay());
    gaveWay = outcome.gaveWay() > 0;
    borrowed = outcome.borrowedBytes() > 0;
    finished |= outcome.finishedWell();
    unfinished |= outcome.spoilsJob();
    if (outcome.readBack()) {
      needMib = Math.max(needMib, askedMib);
    }
  }

  /** Only then is what it did not need known to be waste. */
  boolean finishedWell() {
    return finished && !unfinished && kills == 0 && !gaveWay;
  }

  /** Whether it passed its request, and no limit ended it or would have. */
  boolean livedOnLoan() {
    return borrowed && kills == 0 && !gaveWay && wouldKill.isEmpty();
  }

  /** For one node's part, which cannot tell by itself whether its job finished well. */
  void takeEndOf(JobPart whole) {
    start = whole.start;
    end = whole.end;
    finished = whole.finishedWell();
    unfinished = !finished;
    borrowed &= whole.livedOnLoan();
  }

  /** Takes in a part of the same run. The memory is that of the fuller one. */
  void add(JobPart other) {
    job = other.job;
    node = other.node;
    if (leader == 0) {
      leader = other.leader;
      place = other.place;
    }
    if (!other.group.isEmpty()
        && (group.isEmpty()
            || (group.endsWith(" ") && !groupIsSlurms)
            || (other.groupIsSlurms && !groupIsSlurms))) {
      group = other.group;
      groupIsSlurms = other.groupIsSlurms;
    }
    askedMib = Math.max(askedMib, other.askedMib);
    needMib = Math.max(needMib, other.needMib);
    start = Integer.compareUnsigned(other.start, start) < 0 ? other.start : start;
    end = Integer.compareUnsigned(other.end, end) > 0 ? other.end : end;
    kills += other.kills;
    isInPlace |= other.isInPlace;
    gaveWay |= other.gaveWay;
    borrowed |= other.borrowed;
    wasOnlyWatched |= other.wasOnlyWatched;
    killLimit = killLimit.isEmpty() ? other.killLimit : killLimit;
    wouldKill = wouldKill.isEmpty() ? other.wouldKill : wouldKill;
    wouldRefuse |= other.wouldRefuse;
    source = other.source;
    facts = other.facts == null ? facts : facts == null ? other.facts : facts.plus(other.facts);
    finished |= other.finished;
    unfinished |= other.unfinished;
  }
}
