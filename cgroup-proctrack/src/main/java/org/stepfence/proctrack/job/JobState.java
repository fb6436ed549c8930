package org.stepfence.proctrack.job;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.stepfence.accounting.AdminComment;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.Assignment;
import org.stepfence.spi.Slurm;

/**
 * A job's facts and rules, which it keeps on a node from its first step to its end. The uid and all
 * that the rules rest on come from Slurm.
 *
 * @param firstSeen when its first step started
 * @param run empty until a step other than the extern step has started
 */
public record JobState(long uid, Instant firstSeen, JobSettings settings, Optional<Run> run) {
  /**
   * Which run of which job this is.
   *
   * @param name its id as Slurm shows it
   * @param trusted whether Slurm gave the name, as it does only to the batch step. Any other step
   *     has just what its environment claims.
   */
  public record Run(String name, long restarts, boolean trusted) {}

  public JobState describedAs(Run known) {
    return new JobState(uid, firstSeen, settings, Optional.of(known));
  }

  Map<String, String> fields() {
    Map<String, String> fields = new LinkedHashMap<>();
    fields.put("uid", Long.toString(uid));
    fields.put("first_seen", Long.toString(firstSeen.toEpochMilli()));
    for (Assignment<?> assignment : settings.assignments().values()) {
      fields.put("rule." + assignment.key(), assignment.text());
      fields.put("origin." + assignment.key(), assignment.origin());
    }
    if (settings.cpus().isPresent()) {
      fields.put("cpus_on_node", Integer.toString(settings.cpus().get().onNode()));
      fields.put("cpus", Integer.toString(settings.cpus().get().total()));
    }
    settings
        .requestedMemory()
        .ifPresent(size -> fields.put("requested_memory", Long.toString(size.bytes())));
    settings.pool().ifPresent(size -> fields.put("pool", Long.toString(size.bytes())));
    fields.put("adds_up_total", Boolean.toString(settings.addsUpTotal()));
    settings.sized().ifPresent(sized -> fields.put("sized", sized.note()));
    fields.put("takes_sized_jobs", Boolean.toString(settings.takesSizedJobs()));
    if (run.isPresent()) {
      fields.put("name", run.get().name);
      fields.put("restart_count", Long.toString(run.get().restarts));
      fields.put("trusted", Boolean.toString(run.get().trusted));
    }
    return fields;
  }

  /** Empty if they are damaged. */
  static Optional<JobState> parse(Map<String, String> fields) {
    try {
      return Optional.of(
          new JobState(
              StateFile.number(fields, "uid"),
              Instant.ofEpochMilli(StateFile.number(fields, "first_seen")),
              settings(fields),
              fields.containsKey("name")
                  ? Optional.of(
                      new Run(
                          fields.get("name"),
                          StateFile.number(fields, "restart_count"),
                          Boolean.parseBoolean(fields.get("trusted"))))
                  : Optional.empty()));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static JobSettings settings(Map<String, String> fields) {
    SortedMap<Setting<?>, Assignment<?>> assignments = new TreeMap<>();
    for (Setting<?> key : Setting.all()) {
      String value = fields.get("rule." + key);
      if (value != null) {
        assignments.put(key, key.parse(value, StateFile.required(fields, "origin." + key)));
      }
    }

    return new JobSettings(
        assignments,
        fields.containsKey("cpus")
            ? Optional.of(
                new Slurm.Cpus(
                    (int) StateFile.number(fields, "cpus_on_node"),
                    (int) StateFile.number(fields, "cpus")))
            : Optional.empty(),
        StateFile.size(fields, "requested_memory"),
        StateFile.size(fields, "pool"),
        Boolean.parseBoolean(fields.get("adds_up_total")),
        Optional.ofNullable(fields.get("sized")).flatMap(AdminComment::sized),
        Boolean.parseBoolean(fields.get("takes_sized_jobs")));
  }
}
