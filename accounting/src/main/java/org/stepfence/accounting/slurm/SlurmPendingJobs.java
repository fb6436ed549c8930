package org.stepfence.accounting.slurm;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.api.Size;

/** Through squeue, sinfo and scontrol. */
final class SlurmPendingJobs implements PendingJobs {
  private static final Duration DEADLINE = Duration.ofMinutes(2);

  /** Under a rate limit, a user's command tries again for ever. */
  private static final Duration USERS_DEADLINE = Duration.ofSeconds(10);

  /** Their ids must fit in one argument. */
  private static final int MOST_GUESSES = 5000;

  private static final List<String> FIELDS =
      List.of(
          "JobID",
          "ArrayJobID",
          "ArrayTaskID",
          "UserID",
          "GroupID",
          "Name",
          "Partition",
          "QOS",
          "Account",
          "MinMemory",
          "tres-alloc",
          "cpus-per-task",
          "mem-per-tres",
          "BatchFlag",
          "HetJobID",
          "Requeue",
          "RestartCnt",
          "Reason",
          "admin_comment");
  private static final Pattern PER = Pattern.compile(" MinMemory(CPU|Node)=");
  private static final Pattern MOST =
      Pattern.compile("\\bMaxMemPer(CPU|Node) *= *([0-9]{1,12})\\b");
  private static final Pattern NODE =
      Pattern.compile(
          "(?<partition>[^;]+);(?<name>[^;]+);(?<state>[^;]+);"
              + "(?<usedCpus>[0-9]+)/[0-9]+/[0-9]+/(?<cpus>[0-9]+);(?<mib>[0-9]+);(?<usedMib>[0-9]+);");
  private static final Pattern AWAY = Pattern.compile("down|drain|fail|future|inval|unknown");
  private static final Pattern HAS_LEFT =
      Pattern.compile("no longer pending|already finished|Invalid job id specified");

  @Override
  public List<Job> all() throws IOException {
    String separator = SlurmAccounting.separator();
    String end = SlurmAccounting.separator();
    String format = "--Format=" + String.join(":" + separator + ",", FIELDS) + ":" + end;
    ProcessBuilder squeue =
        SlurmCommand.of(
            List.of(
                "squeue",
                "--noheader",
                "--noconvert",
                "--all",
                // Otherwise an element that was changed or requeued hides in its array's row.
                "--array",
                "--states=PD",
                "--sort=-p,i",
                format));
    Pattern cells = Pattern.compile(separator, Pattern.LITERAL);
    List<Job> jobs = new ArrayList<>();
    StringBuilder row = new StringBuilder();
    int exitCode =
        SlurmCommand.run(
            DEADLINE,
            "squeue",
            squeue,
            line -> {
              row.append(line).append('\n');
              if (line.endsWith(end)) {
                parse(cells.split(row.substring(0, row.length() - end.length() - 1), -1))
                    .ifPresent(jobs::add);
                row.setLength(0);
              }
            });
    if (exitCode != 0) {
      throw SlurmCommand.failure("squeue", new SlurmCommand.Result(exitCode, row.toString()));
    }
    return withLostElements(jobs);
  }

  /**
   * Slurm writes six or more elements at equal distances as {@code 1-21:2}, and {@code squeue
   * --array} then leaves the last out. A change without it would make a record of each element.
   */
  private static List<Job> withLostElements(List<Job> rows) throws IOException {
    List<Job> guesses = nextElements(rows);
    if (guesses.isEmpty()) {
      return rows;
    }
    // Such an element may not exist, or have a record of its own.
    String ids = guesses.stream().map(SlurmPendingJobs::idOf).collect(Collectors.joining(","));
    List<String> squeue = List.of("squeue", "--noheader", "--all", "--format=%A", "--jobs=" + ids);
    Set<String> records =
        SlurmCommand.run(DEADLINE, squeue).output().lines().collect(Collectors.toSet());
    return Stream.concat(
            rows.stream(), guesses.stream().filter(job -> records.contains("" + job.id())))
        .toList();
  }

  /** For each record whose elements have equal gaps, the one that would follow. */
  private static List<Job> nextElements(List<Job> rows) {
    List<Job> jobs = new ArrayList<>();
    Map<Long, List<Job>> byRecord =
        rows.stream()
            .filter(job -> !job.element().isEmpty())
            .collect(Collectors.groupingBy(Job::id));
    for (List<Job> elements : byRecord.values()) {
      long[] all =
          elements.stream()
              .mapToLong(job -> Long.parseLong(job.element()))
              .sorted()
              .distinct()
              .toArray();
      long step = all.length < 5 ? 1 : all[1] - all[0];
      if (step > 1
          && jobs.size() < MOST_GUESSES
          && IntStream.range(0, all.length).allMatch(i -> all[i] == all[0] + i * step)) {
        jobs.add(elements.get(0).asElement(all[0] + all.length * step));
      }
    }
    return jobs;
  }

  private static Optional<Job> parse(String[] cells) {
    try {
      return cells.length != FIELDS.size()
          ? Optional.empty()
          : Optional.of(
              new Job(
                  // Warnings come before the first row.
                  Long.parseLong(cells[0].substring(cells[0].lastIndexOf('\n') + 1)),
                  Long.parseLong(cells[1]),
                  orEmpty(cells[2]),
                  Long.parseLong(cells[3]),
                  Long.parseLong(cells[4]),
                  cells[5],
                  cells[6].intern(),
                  orEmpty(cells[7]).intern(),
                  orEmpty(cells[8]).intern(),
                  Size.parse(cells[9]).mebibytes(),
                  Accounting.Tres.parse(cells[10]),
                  Integer.parseInt(cells[11]),
                  !orEmpty(cells[12]).isEmpty(),
                  !cells[13].equals("0"),
                  !orEmpty(cells[14]).isEmpty(),
                  cells[15].equals("1"),
                  Integer.parseInt(cells[16]),
                  cells[17].intern(),
                  cells[18].equals("(null)") ? "" : cells[18]));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static String orEmpty(String cell) {
    return cell.equals("N/A") || cell.equals("(null)") ? "" : cell;
  }

  private static String outputOf(String... words) throws IOException {
    SlurmCommand.Result result = SlurmCommand.run(DEADLINE, List.of(words));
    if (result.exitCode() != 0) {
      throw SlurmCommand.failure(words[0], result);
    }
    return result.output();
  }

  @Override
  public List<Node> nodes() throws IOException {
    String format =
        "--Format=PartitionName:;,NodeList:;,StateLong:;,CPUsState:;,Memory:;,AllocMem:;";
    List<Node> nodes = new ArrayList<>();
    for (String line :
        outputOf("sinfo", "--noheader", "--noconvert", "--all", "--Node", format)
            .lines()
            .toList()) {
      Matcher row = NODE.matcher(line);
      if (row.matches() && !AWAY.matcher(row.group("state")).find()) {
        nodes.add(
            new Node(
                row.group("partition"),
                row.group("name"),
                Long.parseLong(row.group("cpus")),
                Long.parseLong(row.group("mib")),
                Long.parseLong(row.group("usedCpus")),
                Long.parseLong(row.group("usedMib"))));
      }
    }
    return nodes;
  }

  @Override
  public Map<String, Partition> partitions(List<Node> working) throws IOException {
    Map<String, List<String>> nodes = new HashMap<>();
    for (Node node : working) {
      nodes.computeIfAbsent(node.partition(), absent -> new ArrayList<>()).add(node.name());
    }
    String cluster = outputOf("scontrol", "show", "config");
    Map<String, Partition> partitions = new HashMap<>();
    for (String line :
        outputOf("scontrol", "--oneliner", "--all", "show", "partition").lines().toList()) {
      String name = line.split("[= ]", 3).length == 3 ? line.split("[= ]", 3)[1] : "";
      String settings = MOST.matcher(line).find() ? line : cluster;
      partitions.put(
          name,
          new Partition(
              nodes.getOrDefault(name, List.of()),
              mostPer("CPU", settings),
              mostPer("Node", settings)));
    }
    return partitions;
  }

  private static long mostPer(String unit, String settings) {
    Matcher most = MOST.matcher(settings);
    return most.find() && most.group(1).equals(unit) ? Long.parseLong(most.group(2)) : 0;
  }

  @Override
  public Map<String, Size> memoryOfNodes() throws IOException {
    Map<String, Size> memory = new HashMap<>();
    for (String line :
        outputOf("sinfo", "--noheader", "--all", "--Node", "--format=%N;%m").lines().toList()) {
      String[] cells = line.split(";", -1);
      // 1 is what a node has if slurm.conf names no memory.
      if (cells.length == 2 && cells[1].matches("[0-9]{2,12}")) {
        memory.put(cells[0], Size.parse(cells[1]));
      }
    }
    return memory;
  }

  private static String idOf(Job job) {
    return job.element().isEmpty() ? "" + job.id() : job.array() + "_" + job.element();
  }

  @Override
  public Optional<String> memoryIsPer(Job job) throws IOException {
    String id = idOf(job);
    // A job's name may hold the other word too.
    List<String> words =
        PER.matcher(
                SlurmCommand.run(
                        DEADLINE, List.of("scontrol", "--oneliner", "--all", "show", "job", id))
                    .output())
            .results()
            .map(found -> found.group(1).toLowerCase(Locale.ROOT))
            .distinct()
            .toList();
    return words.size() == 1 ? Optional.of(words.get(0)) : Optional.empty();
  }

  @Override
  public Update update(String ids, Job first, String comment, MemoryRequest memory, boolean asUser)
      throws IOException {
    String which = "JobId=" + ids;
    String note = "AdminComment=" + comment;
    String size =
        (memory.isPerNode() ? "MinMemoryNode=" : "MinMemoryCPU=") + (memory.bytes() >> 20);
    // Slurm 26.05 would shrink a job that has just started. This changes nothing, and is refused
    // for such a job before its memory is looked at.
    String ifPending = "CPUsPerTask=" + first.cpusPerTask();
    if (!asUser) {
      List<String> both = List.of("scontrol", "update", which, note, ifPending, size);
      return outcome(ids, SlurmCommand.run(DEADLINE, both));
    }
    Update noted =
        outcome(ids, SlurmCommand.run(DEADLINE, List.of("scontrol", "update", which, note)));
    // With less memory and no note, a job would lose its request.
    if (!(noted instanceof Update.Made)) {
      return noted;
    }
    ProcessBuilder resize = SlurmCommand.of(List.of("scontrol", "update", which, ifPending, size));
    SlurmCommand.becomeUser(resize, first.uid(), first.gid());
    try {
      return outcome(ids, SlurmCommand.runInShell(USERS_DEADLINE, "scontrol", resize));
    } catch (SlurmCommand.NoAnswer e) {
      return new Update.Refused(String.valueOf(e.getMessage()));
    }
  }

  private static Update outcome(String ids, SlurmCommand.Result result) {
    if (result.exitCode() == 0) {
      return new Update.Made();
    }
    // An array gets a line for each cause, and scontrol's own warnings start with its name.
    List<String> causes =
        result.output().lines().filter(line -> !line.startsWith("scontrol: ")).toList();
    if (causes.isEmpty() || !causes.stream().allMatch(HAS_LEFT.asPredicate())) {
      return new Update.Refused(
          String.valueOf(SlurmCommand.failure("scontrol", result).getMessage()));
    }
    return ids.contains("[") ? new Update.Made() : new Update.TooLate();
  }
}
