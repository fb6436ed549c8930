package org.stepfence.proctrack.retry;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One job, as squeue shows it.
 *
 * @param fields by squeue's names for them
 */
record JobView(Requeuer.OwnedJob owned, Map<String, String> fields) {
  /** Those in which the user has a say come last, so that they cannot displace the others. */
  private static final List<String> FIELDS =
      List.of(
          "JobID",
          "JobArrayID",
          "UserID",
          "State",
          "Requeue",
          "RestartCnt",
          "StartTime",
          "PriorityLong",
          "MinMemory",
          "cpus-per-task",
          "NumCPUs",
          "NumNodes",
          "tres-alloc",
          "TimeLimit",
          "Partition",
          "Account",
          "QOS",
          "Reason",
          "Reservation",
          "ReqNodes",
          "ExcNodes",
          "tres-per-node",
          "Feature");

  static final String FORMAT =
      FIELDS.stream().map(field -> field + ":;").collect(Collectors.joining(","));

  /** squeue's fields, and the option of sbatch for each. */
  private static final List<List<String>> SHAPE =
      List.of(
          List.of("Partition", "--partition="),
          List.of("Account", "--account="),
          List.of("QOS", "--qos="),
          List.of("NumNodes", "--nodes="),
          List.of("TimeLimit", "--time="),
          List.of("Feature", "--constraint="),
          List.of("Reservation", "--reservation="),
          List.of("ReqNodes", "--nodelist="),
          List.of("ExcNodes", "--exclude="),
          List.of("tres-per-node", "--gres="));

  private static final Pattern NUMBER = Pattern.compile("[0-9]{1,15}");
  private static final Pattern MEMORY =
      Pattern.compile("\\bmem=([0-9]{1,12}(?:\\.[0-9]+)?)([MGTP])");

  /** The job's line, if this is it. The id of an array's last element brings the others too. */
  static Optional<JobView> parse(Requeuer.OwnedJob job, String line) {
    String[] cells = line.split(";", -1);
    Map<String, String> fields = new HashMap<>();
    for (int i = 0; i < Math.min(cells.length, FIELDS.size()); i++) {
      fields.put(FIELDS.get(i), cells[i]);
    }
    JobView view = new JobView(job, fields);
    // Root acts on this name, so it must mean one job, and this user's.
    return cells.length > FIELDS.size()
            && view.number("JobID") == job.id()
            && view.number("UserID") == job.uid()
            && view.shown().matches("[0-9]+([_+][0-9]+)?")
        ? Optional.of(view)
        : Optional.empty();
  }

  /** The memory in a list of TRES, in MiB. */
  static OptionalLong memoryIn(String tres) {
    Matcher memory = MEMORY.matcher(tres);
    return memory.find()
        ? OptionalLong.of(
            (long)
                Math.scalb(
                    Double.parseDouble(memory.group(1)), 10 * "MGTP".indexOf(memory.group(2))))
        : OptionalLong.empty();
  }

  String text(String field) {
    String text = fields.getOrDefault(field, "");
    return List.of("(null)", "N/A").contains(text) ? "" : text;
  }

  private long number(String field) {
    Matcher number = NUMBER.matcher(text(field));
    return number.lookingAt() ? Long.parseLong(number.group()) : 0;
  }

  /** Its id as Slurm shows it, which names one element of an array. */
  String shown() {
    return text("JobArrayID");
  }

  String state() {
    return text("State");
  }

  boolean isRunning() {
    return state().equals("RUNNING") || state().equals("SUSPENDED");
  }

  /** A requeued job shows as completing until its steps have ended. */
  boolean mayBePending() {
    return state().equals("PENDING") || state().equals("COMPLETING");
  }

  boolean mayRequeue() {
    return !text("Requeue").equals("0");
  }

  long restarts() {
    return number("RestartCnt");
  }

  Instant start() {
    return Instant.ofEpochSecond(number("StartTime"));
  }

  boolean isHeld() {
    return text("PriorityLong").equals("0");
  }

  String reason() {
    return text("Reason");
  }

  /** MiB per node or per CPU; squeue does not say which. */
  long minMemory() {
    return number("MinMemory");
  }

  long cpusPerTask() {
    return Math.max(1, number("cpus-per-task"));
  }

  long cpus() {
    return Math.max(1, number("NumCPUs"));
  }

  long nodes() {
    return Math.max(1, number("NumNodes"));
  }

  /** All of them only while it waits. */
  List<String> partitions() {
    return List.of(text("Partition").split(",", -1));
  }

  /** Its reason may then be true of only one of them. */
  boolean hasSeveralQos() {
    return text("QOS").contains(",");
  }

  JobView excluding(String node) {
    Map<String, String> changed = new HashMap<>(fields);
    changed.put("ExcNodes", text("ExcNodes").isEmpty() ? node : text("ExcNodes") + "," + node);
    return new JobView(owned, changed);
  }

  /** The options of sbatch that would ask for the same, but for its CPUs and its memory. */
  List<String> shape() {
    List<String> shape = new ArrayList<>();
    for (List<String> field : SHAPE) {
      if (!text(field.get(0)).isEmpty()) {
        shape.add(field.get(1) + text(field.get(0)).replaceAll("gres[:/]", ""));
      }
    }
    return shape;
  }
}
