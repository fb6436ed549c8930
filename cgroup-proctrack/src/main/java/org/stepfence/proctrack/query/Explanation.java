package org.stepfence.proctrack.query;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.plan.Limit;

/** A job's limits, once for each of this machine's nodes on which it runs. */
public record Explanation(List<Job> jobs) {
  /**
   * A job on one node.
   *
   * @param id null for a described job
   * @param name its id as Slurm shows it
   * @param uid null for a described user who has no account here
   * @param refusal why the described step would not start
   */
  public record Job(
      @Nullable Long id,
      @Nullable String name,
      String node,
      @Nullable Long uid,
      @Nullable String user,
      boolean enforced,
      List<Level> levels,
      List<Rule> rules,
      List<String> notes,
      @Nullable String refusal) {
    /** With the levels of only these steps. */
    Job keeping(Predicate<String> steps) {
      return with(
          levels.stream().filter(level -> level.step == null || steps.test(level.step)).toList(),
          rules);
    }

    /** Without the places of the rules, which are the admin's business. */
    Job forUsers() {
      return with(
          levels.stream().map(Level::forUsers).toList(),
          rules.stream().map(rule -> new Rule(rule.key, rule.value, "the site's config")).toList());
    }

    private Job with(List<Level> shown, List<Rule> named) {
      return new Job(id, name, node, uid, user, enforced, shown, named, notes, refusal);
    }
  }

  /**
   * One level's effective limit.
   *
   * @param level node, user, job, step or task; or job_borrowing or step_borrowing
   * @param ranks the tasks that each have this limit
   * @param limit null for none
   */
  public record Level(
      String level,
      @Nullable String step,
      @Nullable List<Integer> ranks,
      @Nullable LimitRecord limit) {
    /** The limit's size, and then what set it; or only the word none. */
    public List<String> columns() {
      if (limit == null) {
        return List.of("none");
      }
      return List.of(new Size(limit.bytes()).toString(), limit.name() + ": " + limit.origin());
    }

    private Level forUsers() {
      return new Level(
          level,
          step,
          ranks,
          limit == null
              ? null
              : new LimitRecord(limit.kind(), limit.bytes(), LimitRecord.forUsers(limit.origin())));
    }

    static Level of(String level, @Nullable String step, Optional<Limit> limit) {
      return new Level(level, step, null, limit.map(Limit::recorded).orElse(null));
    }

    /** A job's or a step's limit with what it may borrow. */
    static Optional<Level> borrowing(String level, @Nullable String step, Optional<Limit> limit) {
      return limit.map(any -> of(level + "_borrowing", step, limit));
    }

    /** One level for each different limit. */
    static List<Level> ofTasks(
        @Nullable String step, List<Integer> ranks, List<Optional<Limit>> limits) {
      Map<Optional<Limit>, List<Integer>> byLimit = new LinkedHashMap<>();
      for (int i = 0; i < ranks.size(); i++) {
        byLimit.computeIfAbsent(limits.get(i), limit -> new ArrayList<>()).add(ranks.get(i));
      }
      List<Level> levels = new ArrayList<>();
      byLimit.forEach(
          (limit, same) ->
              levels.add(new Level("task", step, same, limit.map(Limit::recorded).orElse(null))));
      return levels;
    }
  }

  /** A key that the config sets for the job. */
  public record Rule(String key, String value, String origin) {
    static List<Rule> allOf(JobSettings rules) {
      return rules.assignments().values().stream()
          .map(line -> new Rule(line.key().toString(), line.text(), line.origin()))
          .toList();
    }
  }
}
