package org.stepfence.accounting.waste;

import java.util.Comparator;
import org.stepfence.accounting.Outcome;

/**
 * One run of a job on one node; or on all, if it comes from Slurm's accounting. There may be
 * millions, so texts are numbers here.
 */
final class JobPart {
  static final Comparator<JobPart> ORDER =
      Comparator.comparingLong((JobPart part) -> part.id())
          .thenComparingInt(part -> part.run)
          .thenComparingInt(part -> part.node);

  /** No text, in {@link Labels}. */
  static final int NONE = 0;

  int job;
  int run;
  int node;

  /** The number before the separator of an array element's or a component's id, or 0. */
  int leader;

  /** The number after it; negative for a component, counted from -1. */
  int place;

  int group;
  boolean groupIsSlurms;
  int askedMib;

  /** Negative if it was not measured. */
  int needMib = -1;

  /** Seconds since 1970, unsigned. */
  int start;

  int end;
  int kills;
  int killLimit;
  int wouldKill;
  boolean wouldRefuse;

  /** Some step of it finished well, and some step did not. */
  boolean finished;

  boolean unfinished;

  long id() {
    return Integer.toUnsignedLong(job);
  }

  void setShown(String shown) {
    int separator = Math.max(shown.indexOf('_'), shown.indexOf('+'));
    if (separator > 0) {
      leader = Integer.parseUnsignedInt(shown, 0, separator, 10);
      int number = Integer.parseInt(shown, separator + 1, shown.length(), 10);
      place = shown.charAt(separator) == '_' ? number : -1 - number;
    }
  }

  String shown() {
    return leader == 0
        ? Long.toString(id())
        : Integer.toUnsignedString(leader) + (place >= 0 ? "_" + place : "+" + (-1 - place));
  }

  static int mebibytes(long bytes) {
    return (int) Math.min(Integer.MAX_VALUE, (bytes + (1 << 19)) >> 20);
  }

  void note(Outcome outcome) {
    finished |= outcome.finishedWell();
    unfinished |= outcome.spoilsJob();
    if (outcome.readBack()) {
      needMib = Math.max(needMib, askedMib);
    }
  }

  /** Only then is what it did not need known to be waste. */
  boolean finishedWell() {
    return finished && !unfinished && kills == 0;
  }

  /** Takes in a part of the same run. The memory is that of the fuller one. */
  void add(JobPart other) {
    if (leader == 0) {
      leader = other.leader;
      place = other.place;
    }
    if (other.group != NONE && (group == NONE || (other.groupIsSlurms && !groupIsSlurms))) {
      group = other.group;
      groupIsSlurms = other.groupIsSlurms;
    }
    askedMib = Math.max(askedMib, other.askedMib);
    needMib = Math.max(needMib, other.needMib);
    start = Integer.compareUnsigned(other.start, start) < 0 ? other.start : start;
    end = Integer.compareUnsigned(other.end, end) > 0 ? other.end : end;
    kills += other.kills;
    killLimit = killLimit == NONE ? other.killLimit : killLimit;
    wouldKill = wouldKill == NONE ? other.wouldKill : wouldKill;
    wouldRefuse |= other.wouldRefuse;
    finished |= other.finished;
    unfinished |= other.unfinished;
  }
}
