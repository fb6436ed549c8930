package org.stepfence.accounting;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.stepfence.api.JobEnd;
import org.stepfence.api.Size;
import org.stepfence.spi.Text;

/** Digests as a user is told them. */
final class DigestText {
  private static final int MOST_ELEMENTS = 12;
  private static final int MOST_RUNS = 5;

  private DigestText() {}

  /**
   * One job in full; or a line for each of an array's elements that matter most, with one advice
   * for all.
   */
  static List<String> lines(List<JobDigest.Named> jobs) {
    if (jobs.size() == 1) {
      return one(jobs.get(0));
    }
    List<JobDigest.Named> worstFirst = new ArrayList<>(jobs);
    worstFirst.sort(
        Comparator.comparing((JobDigest.Named job) -> job.digest().kills() > 0)
            .thenComparingLong(job -> Objects.requireNonNullElse(job.digest().needBytes(), 0L))
            .reversed());
    Rows rows = new Rows("memory report for " + jobs.size() + " jobs, the fullest first");
    for (JobDigest.Named job : worstFirst.subList(0, Math.min(MOST_ELEMENTS, jobs.size()))) {
      rows.add(job.job(), brief(job.digest()));
    }
    if (jobs.size() > MOST_ELEMENTS) {
      rows.add("", "and " + (jobs.size() - MOST_ELEMENTS) + " more");
    }
    JobDigest decisive =
        Collections.max(
            jobs.stream().map(JobDigest.Named::digest).toList(),
            Comparator.comparingLong(DigestText::weight));
    Optional<String> guess = jobs.stream().flatMap(job -> guess(job.digest()).stream()).findFirst();
    String covers = ", which covers all " + jobs.size() + " of these";
    rows.add("next time", advice(decisive, guess.orElse(covers)));
    return rows.lines;
  }

  private static String brief(JobDigest run) {
    StringJoiner text = new StringJoiner("; ").add(need(run));
    troubles(run).forEach(text::add);
    if (!run.outcome().finishedWell()) {
      run.outcome().text().ifPresent(text::add);
    }
    return text.toString();
  }

  /**
   * How the jobs ended, and their first kill. It has no lines if there is nothing to say.
   *
   * @param others the states of the array's elements that have no digest, by their ids
   */
  static List<String> answer(List<JobDigest.Named> jobs, Map<String, String> others) {
    Map<String, Long> states = new TreeMap<>();
    Set<String> uncounted = new TreeSet<>();
    others.forEach(
        (id, state) -> {
          // Elements that have never started share a row, whose list sacct may cut short.
          if (id.contains("[")) {
            uncounted.add(state);
          } else {
            states.merge(state, 1L, Long::sum);
          }
        });
    List<JobDigest.Named> runs = new ArrayList<>();
    for (JobDigest.Named job : jobs) {
      JobEnd end = job.digest().outcome().jobEnd();
      String state = job.state() == null || job.state().isEmpty() ? end.name() : job.state();
      states.merge(state, 1L, Long::sum);
      runs.addAll(job.runs());
    }
    long all = states.values().stream().mapToLong(Long::longValue).sum();
    boolean isOne = jobs.size() == 1 && others.isEmpty();
    String ends =
        isOne
            ? "job " + jobs.get(0).job() + ": " + String.join("", states.keySet())
            : Text.count(all, "job")
                + ": "
                + states.entrySet().stream()
                    .map(state -> state.getValue() + " " + state.getKey())
                    .collect(Collectors.joining(", "));
    int earlier = runs.size() - jobs.size();
    List<String> lines = new ArrayList<>();
    if (!states.keySet().equals(Set.of(JobEnd.UNKNOWN.name()))) {
      lines.add(
          ends
              + (earlier == 0 ? "" : ", after " + Text.count(earlier, "earlier run"))
              + (uncounted.isEmpty() ? "" : "; more are " + String.join(" or ", uncounted)));
    }
    FirstKill first = null;
    String whose = "";
    for (JobDigest.Named run : runs) {
      FirstKill kill = run.digest().firstKill();
      if (kill != null && (first == null || !first.earlier(kill).equals(first))) {
        first = kill;
        whose = isOne ? "" : ", in " + run.job();
      }
    }
    if (first != null) {
      lines.add("first kill" + whose + ": " + first.text());
    }
    if (all > jobs.size()) {
      lines.add(
          "There are no figures for "
              + (all - jobs.size())
              + " of them, which the rest of this report leaves out.");
    }
    return lines;
  }

  // An array's elements share one request, so one without a figure leaves all without.
  private static long weight(JobDigest job) {
    return switch (job.advice()) {
      case MemoryAdvice.MORE -> Long.MAX_VALUE;
      case MemoryAdvice.NO_HELP -> Long.MAX_VALUE - 1;
      default ->
          MemoryRequest.parse(job.advice())
              .filter(any -> hasFigure(job))
              .map(MemoryRequest::bytes)
              .orElse(Long.MAX_VALUE - 2);
    };
  }

  private static List<String> one(JobDigest.Named named) {
    JobDigest job = named.digest();
    String source =
        "from Slurm's accounting, for the whole job on " + Text.count(job.nodes(), "node");
    Rows rows = new Rows("job " + named.job() + ": memory report " + source);
    String where = job.nodes() > 1 ? " on its fullest node" : "";
    if (job.askedBytes() > 0) {
      rows.add("asked", new Size(job.askedBytes()) + where);
    }
    if (job.sized() != null) {
      rows.add("reserved", job.sized().text());
    }
    if (job.limitBytes() != null) {
      rows.add("limit", new Size(job.limitBytes()) + where);
    }
    rows.add("memory", need(job) + where);
    troubles(job).forEach(text -> rows.add("", text));
    rows.addEnd(job.outcome());
    rows.add("next time", advice(job, guess(job).orElse("")));
    List<JobDigest.Named> earlier = named.earlier();
    for (JobDigest.Named run :
        earlier.subList(Math.max(0, earlier.size() - MOST_RUNS), earlier.size())) {
      rows.add("earlier", brief(run.digest()));
    }
    return rows.lines;
  }

  private static String need(JobDigest job) {
    return job.needBytes() == null ? "not measured" : Rows.need(job.needBytes());
  }

  private static List<String> troubles(JobDigest job) {
    List<String> troubles = new ArrayList<>();
    if (job.kills() > 0) {
      troubles.add(
          Text.count(job.kills(), "process")
              + " killed at "
              + job.killLimits().stream()
                  .map(LimitRecord::nameOf)
                  .collect(Collectors.joining(" and "))
              + job.outcome().whoseKills(job.kills()));
    }
    if (job.borrowedBytes() > 0) {
      troubles.add(job.outcome().loan(job.wouldBorrow()));
    }
    if (job.thrashed()) {
      troubles.add("it was thrashing");
    }
    if (job.readBack() && !job.thrashed()) {
      troubles.add("it read files again that did not fit in its limit");
    }
    if (job.missingNodes() > 0) {
      troubles.add(Text.count(job.missingNodes(), "node") + " did not answer");
    }
    if (job.wouldKill() != null) {
      troubles.add("with Enforce=yes it would have been killed by " + job.wouldKill());
    }
    if (job.wouldRefuse()) {
      troubles.add("with Enforce=yes it would have been refused");
    }
    return troubles;
  }

  private static String advice(JobDigest job, String afterFigure) {
    return switch (job.advice()) {
      case MemoryAdvice.MORE ->
          job.killLimits().equals(List.of("step"))
              ? "ask for more on the srun that ran out of memory; how much it needs is unknown"
              : "ask for more memory than it had; how much it needs is unknown";
      case MemoryAdvice.NO_HELP ->
          "asking Slurm for more memory will not help, since another limit was the one that was short";
      default ->
          hasFigure(job)
              ? "ask for " + job.advice() + afterFigure
              : job.outcome().finishedWell()
                  ? "no figure is safe"
                  : MemoryAdvice.noFigure(job.outcome().doubt()).text();
    };
  }

  /** What follows a figure that is only a guess. */
  private static Optional<String> guess(JobDigest job) {
    String kind = job.thrashed() ? "thrashing" : "signalled";
    return job.thrashed() || job.signalled()
        ? Optional.of(", or more: how much a " + kind + " job needs is unknown")
        : Optional.empty();
  }

  // An older comment's figure was given without a look at how the job ended.
  private static boolean hasFigure(JobDigest job) {
    return job.advice().startsWith("--")
        && (guess(job).isPresent() || job.outcome().finishedWell());
  }
}
