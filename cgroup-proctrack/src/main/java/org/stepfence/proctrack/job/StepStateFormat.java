package org.stepfence.proctrack.job;

import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.Layout;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.plan.Limit;

/** A {@link StepState} as the fields of a state file. */
final class StepStateFormat {
  private StepStateFormat() {}

  static Map<String, String> fields(StepState step) {
    Map<String, String> fields = new LinkedHashMap<>();
    fields.put("uid", Long.toString(step.key().uid()));
    fields.put("slurmstepd", Long.toString(step.slurmstepd().pid()));
    fields.put("slurmstepd_start", Long.toString(step.slurmstepd().startTime()));
    fields.put("started", Long.toString(step.started().toEpochMilli()));
    putList(fields, "rank.", step.ranks());
    for (int i = 0; i < step.layout().branches().size(); i++) {
      putBranch(fields, "branch." + i + ".", step.layout().branches().get(i));
    }
    step.limits().forEach((level, limit) -> fields.put("limit." + level, limit.encode()));
    step.share().ifPresent(share -> fields.put("share", Long.toString(share.bytes())));
    fields.put("job_cpus", Integer.toString(step.jobCpus()));
    fields.put("asked", Long.toString(step.askedBytes()));
    List<String> told = new ArrayList<>();
    step.toldKills().forEach((cgroup, count) -> told.add(count + " " + cgroup));
    putList(fields, "told.", told);
    return fields;
  }

  private static void putBranch(Map<String, String> fields, String prefix, Branch branch) {
    StringJoiner controllers = new StringJoiner(",");
    branch.controllers().forEach(controller -> controllers.add(controller.name()));
    fields.put(prefix + "controllers", controllers.toString());
    fields.put(prefix + "own", Boolean.toString(branch.own()));
    fields.put(prefix + "root", branch.root().toString());
    branch.user().ifPresent(user -> fields.put(prefix + "user", user.toString()));
    fields.put(prefix + "job", branch.job().toString());
    fields.put(prefix + "step", branch.step().toString());
    putList(fields, prefix + "task.", branch.tasks());
  }

  private static void putList(Map<String, String> fields, String prefix, List<?> values) {
    for (int i = 0; i < values.size(); i++) {
      fields.put(prefix + i, values.get(i).toString());
    }
  }

  static StepState parse(String node, long jobId, StepId stepId, Map<String, String> fields) {
    List<Branch> branches = new ArrayList<>();
    for (int i = 0; fields.containsKey("branch." + i + ".root"); i++) {
      branches.add(branch(fields, "branch." + i + "."));
    }
    Map<String, Limit> limits = new LinkedHashMap<>();
    fields.forEach(
        (key, value) -> {
          if (key.startsWith("limit.")) {
            limits.put(key.substring("limit.".length()), Limit.decode(value));
          }
        });
    Map<Path, Long> told = new HashMap<>();
    for (String entry : list(fields, "told.")) {
      String[] parts = entry.split(" ", 2);
      told.put(Path.of(parts[1]), Long.parseLong(parts[0]));
    }
    return new StepState(
        new StepKey(node, StateFile.number(fields, "uid"), jobId, stepId),
        new Proc.Identity(
            StateFile.number(fields, "slurmstepd"), StateFile.number(fields, "slurmstepd_start")),
        Instant.ofEpochMilli(StateFile.number(fields, "started")),
        list(fields, "rank.").stream().map(Integer::valueOf).toList(),
        new Layout(branches),
        limits,
        StateFile.size(fields, "share"),
        Integer.parseInt(fields.getOrDefault("job_cpus", "0")),
        Long.parseLong(fields.getOrDefault("asked", "0")),
        told);
  }

  private static Branch branch(Map<String, String> fields, String prefix) {
    Set<Controller> controllers = EnumSet.noneOf(Controller.class);
    for (String name : StateFile.required(fields, prefix + "controllers").split(",", -1)) {
      controllers.add(Controller.valueOf(name));
    }
    return new Branch(
        controllers,
        Boolean.parseBoolean(StateFile.required(fields, prefix + "own")),
        Path.of(StateFile.required(fields, prefix + "root")),
        Optional.ofNullable(fields.get(prefix + "user")).map(Path::of),
        Path.of(StateFile.required(fields, prefix + "job")),
        Path.of(StateFile.required(fields, prefix + "step")),
        list(fields, prefix + "task.").stream().map(Path::of).toList());
  }

  private static List<String> list(Map<String, String> fields, String prefix) {
    List<String> values = new ArrayList<>();
    for (String value; (value = fields.get(prefix + values.size())) != null; ) {
      values.add(value);
    }
    return values;
  }
}
