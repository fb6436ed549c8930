package org.stepfence.proctrack.state;

import java.time.Instant;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.stepfence.proctrack.config.JobRules;
import org.stepfence.proctrack.config.Key;
import org.stepfence.proctrack.config.Ruling;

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
    JobRules rules,
    Optional<Long> restartCount,
    Optional<String> name) {
  public JobState(long uid, Instant firstSeen, JobRules rules) {
    this(uid, firstSeen, rules, Optional.empty(), Optional.empty());
  }

  public JobState describedAs(long restarts, String shown) {
    return new JobState(uid, firstSeen, rules, Optional.of(restarts), Optional.of(shown));
  }

  Map<String, String> fields() {
    Map<String, String> fields = new LinkedHashMap<>();
    fields.put("uid", Long.toString(uid));
    fields.put("first_seen", Long.toString(firstSeen.toEpochMilli()));
    for (Ruling ruling : rules.rulings().values()) {
      fields.put("rule." + ruling.key(), ruling.value());
      fields.put("origin." + ruling.key(), ruling.origin());
    }
    if (rules.cpus().isPresent()) {
      fields.put("cpus_on_node", Integer.toString(rules.cpus().get().onNode()));
      fields.put("cpus", Integer.toString(rules.cpus().get().total()));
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
    Map<Key, Ruling> rulings = new EnumMap<>(Key.class);
    for (Key key : Key.values()) {
      String value = fields.get("rule." + key);
      if (value != null) {
        rulings.put(key, new Ruling(key, value, StateFile.required(fields, "origin." + key)));
      }
    }
    Optional<JobRules.Cpus> cpus =
        fields.containsKey("cpus")
            ? Optional.of(
                new JobRules.Cpus(
                    Integer.parseInt(StateFile.required(fields, "cpus_on_node")),
                    Integer.parseInt(fields.get("cpus"))))
            : Optional.empty();
    String restarts = fields.get("restart_count");
    return new JobState(
        Long.parseLong(StateFile.required(fields, "uid")),
        Instant.ofEpochMilli(Long.parseLong(StateFile.required(fields, "first_seen"))),
        new JobRules(rulings, cpus),
        restarts == null ? Optional.empty() : Optional.of(Long.valueOf(restarts)),
        Optional.ofNullable(fields.get("name")));
  }
}
