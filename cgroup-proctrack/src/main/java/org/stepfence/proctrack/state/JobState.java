package org.stepfence.proctrack.state;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.Assignment;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.spi.Slurm;

/**
 * What a job keeps on a node from its first step to its end.
 *
 * @param firstSeen when its first step started
 * @param restartCount which run of a requeued job this is, if a step has said
 * @param name its id as Slurm shows it, if a step has said
 */
public record JobState(
    long uid,
    Instant firstSeen,
    JobSettings settings,
    Optional<Long> restartCount,
    Optional<String> name) {
  public JobState(long uid, Instant firstSeen, JobSettings settings) {
    this(uid, firstSeen, settings, Optional.empty(), Optional.empty());
  }

  public JobState describedAs(long restarts, String shown) {
    return new JobState(uid, firstSeen, settings, Optional.of(restarts), Optional.of(shown));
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
    if (settings.requestedMemory().isPresent()) {
      fields.put("requested_memory", Long.toString(settings.requestedMemory().get().bytes()));
    }
    if (restartCount.isPresent()) {
      fields.put("restart_count", restartCount.get().toString());
    }
    if (name.isPresent()) {
      fields.put("name", name.get());
    }
    return fields;
  }

  static JobState parse(Map<String, String> fields) {
    SortedMap<Setting<?>, Assignment<?>> assignments = new TreeMap<>();
    for (Setting<?> key : Setting.all()) {
      String value = fields.get("rule." + key);
      if (value != null) {
        assignments.put(key, key.parse(value, StateFile.required(fields, "origin." + key)));
      }
    }
    Optional<Slurm.Cpus> cpus =
        fields.containsKey("cpus")
            ? Optional.of(
                new Slurm.Cpus(
                    Integer.parseInt(StateFile.required(fields, "cpus_on_node")),
                    Integer.parseInt(fields.get("cpus"))))
            : Optional.empty();
    String requested = fields.get("requested_memory");
    String restarts = fields.get("restart_count");
    return new JobState(
        StateFile.number(fields, "uid"),
        Instant.ofEpochMilli(StateFile.number(fields, "first_seen")),
        new JobSettings(
            assignments,
            cpus,
            requested == null
                ? Optional.empty()
                : Optional.of(new Size(Long.parseLong(requested)))),
        restarts == null ? Optional.empty() : Optional.of(Long.valueOf(restarts)),
        Optional.ofNullable(fields.get("name")));
  }
}
