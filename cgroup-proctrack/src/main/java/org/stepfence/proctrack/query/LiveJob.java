package org.stepfence.proctrack.query;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;

/** Reads what a live job was given from its saved state, since the config may have changed. */
final class LiveJob {
  private LiveJob() {}

  static List<Explanation.Job> explain(
      Store store, Target target, LongFunction<Optional<String>> userNames) {
    List<Explanation.Job> jobs = new ArrayList<>();
    for (Job folder : target.jobsIn(store)) {
      Optional<JobState> job = folder.state();
      List<StepState> steps = target.stepsOf(folder);
      if (steps.isEmpty() && (job.isEmpty() || target.step().isPresent())) {
        continue;
      }
      long uid = job.isPresent() ? job.get().uid() : steps.get(0).key().uid();
      boolean enforced = job.isEmpty() || job.get().settings().get(Setting.ENFORCE);
      List<String> notes = new ArrayList<>();
      if (steps.isEmpty()) {
        notes.add(
            enforced
                ? "no step runs here, so no limit is set."
                : "its tasks' STEPFENCE_* variables have the limits that it would get.");
      }
      if (job.isEmpty()) {
        notes.add("the job's saved rules are lost, but its limits hold.");
      }
      jobs.add(
          new Explanation.Job(
              folder.id(),
              folder.name(),
              folder.node(),
              uid,
              userNames.apply(uid).orElse(null),
              enforced,
              levels(steps),
              job.map(state -> Explanation.Rule.allOf(state.settings())).orElse(List.of()),
              notes,
              null));
    }
    return jobs;
  }

  private static List<Explanation.Level> levels(List<StepState> steps) {
    List<Explanation.Level> levels = new ArrayList<>();
    if (steps.isEmpty()) {
      return levels;
    }
    // The newest step knows of a job's memory that was lowered while it ran.
    for (String level : List.of("node", "user", "job")) {
      levels.add(Explanation.Level.of(level, null, steps.get(steps.size() - 1).limit(level)));
    }
    Explanation.Level.borrowing("job", null, steps.get(steps.size() - 1).limit("job_borrowing"))
        .ifPresent(levels::add);
    for (StepState step : steps) {
      String id = step.key().stepId().toString();
      levels.add(Explanation.Level.of("step", id, step.limit("step")));
      Explanation.Level.borrowing("step", id, step.limit("step_borrowing")).ifPresent(levels::add);
      levels.addAll(
          Explanation.Level.ofTasks(
              id,
              step.ranks(),
              step.ranks().stream()
                  .map(rank -> step.limit("task_" + rank).or(() -> step.limit("step")))
                  .toList()));
    }
    return levels;
  }
}
