package org.stepfence.accounting.waste;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.JobDigest;
import org.stepfence.accounting.RecordJson;
import org.stepfence.accounting.RecordLines;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.waste.WasteReport.Grouping;

/**
 * Collects jobs from records or from Slurm's accounting. It keeps some 70 bytes for each job and
 * node, and nothing for a step.
 */
public final class Waste {
  private static final int BYTES_DECODED_AT_ONCE = 1 << 20;

  /** What fits in the command's heap. */
  private static final int MOST_PARTS = 5_000_000;

  private static final int MOST_NAMED = 10;
  private static final String REFUSING_RULE = "--fence-min-task-mem";

  private final Grouping by;
  private final Instant since;
  private final LongFunction<Optional<String>> userNames;
  private final Labels groups = new Labels();
  private final Labels nodes = new Labels();
  private final Labels limits = new Labels();
  private final List<JobPart> parts = new ArrayList<>();

  /**
   * A job's records lie close together, so most find their part here. The others meet it in the
   * sort.
   */
  private final @Nullable JobPart[] recent = new JobPart[1 << 16];

  private final Map<Integer, String> users = new HashMap<>();
  private long unreadable;
  private long uncommented;

  public Waste(Grouping by, Instant since, LongFunction<Optional<String>> userNames) {
    this.by = by;
    this.since = since;
    this.userNames = userNames;
  }

  /**
   * Decodes on all cores, which is most of the work.
   *
   * @return how many lines were too long to be records
   */
  public long addRecords(RecordLines lines) throws IOException {
    List<String> batch = new ArrayList<>();
    int[] length = {0};
    long skipped =
        lines.forEach(
            "",
            line -> {
              batch.add(line);
              length[0] += line.length();
              if (length[0] >= BYTES_DECODED_AT_ONCE) {
                addAll(batch);
                length[0] = 0;
              }
            });
    addAll(batch);
    return skipped;
  }

  private void addAll(List<String> batch) {
    batch.parallelStream().map(Waste::decode).toList().forEach(this::addRecord);
    batch.clear();
  }

  private static Optional<SlimRecord> decode(String line) {
    try {
      return Optional.ofNullable(RecordJson.decodeAs(SlimRecord.class, line));
    } catch (RuntimeException damaged) {
      return Optional.empty();
    }
  }

  private void addRecord(Optional<SlimRecord> decoded) {
    JobPart part;
    try {
      SlimRecord record = decoded.orElseThrow();
      if (record.isCountedElsewhere()) {
        return;
      }
      part =
          record.version() == RecordJson.VERSION ? record.toPart(by, groups, nodes, limits) : null;
    } catch (RuntimeException damaged) {
      part = null;
    }
    if (part == null) {
      unreadable++;
      return;
    }
    int slot = (part.job * 7919 + part.node) & (recent.length - 1);
    JobPart known = recent[slot];
    if (known != null && JobPart.ORDER.compare(known, part) == 0) {
      known.add(part);
    } else {
      recent[slot] = part;
      keep(part);
    }
  }

  /** A job without our comment is left out. */
  public void add(Accounting.Accounted job) {
    Optional<JobDigest> comment = AdminComment.read(job.comment());
    uncommented += comment.isEmpty() && job.seconds() > 0 ? 1 : 0;
    comment.ifPresent(
        digest -> {
          JobPart part = new JobPart();
          part.job = (int) job.id();
          part.end = (int) job.end().orElseThrow().getEpochSecond();
          part.start = (int) (part.end - job.seconds());
          part.run = part.end;
          part.setShown(job.shown());
          part.group =
              groups.numberOf(
                  switch (by) {
                    case USER -> Long.toString(job.uid());
                    case ACCOUNT -> job.account();
                    case PARTITION -> job.partition();
                    case NAME -> job.name();
                  });
          part.askedMib = JobPart.mebibytes(digest.allAskedBytes());
          part.needMib =
              digest.needBytes() == null
                  ? -1
                  : digest.thrashed() ? part.askedMib : JobPart.mebibytes(digest.allNeedBytes());
          part.kills = (int) digest.kills();
          part.killLimit =
              limits.numberOf(digest.killLimits().isEmpty() ? null : digest.killLimits().get(0));
          part.wouldKill = limits.numberOf(digest.wouldKill());
          part.wouldRefuse = digest.wouldRefuse();
          part.note(digest.outcome());
          keep(part);
        });
  }

  private void keep(JobPart part) {
    if (parts.size() == MOST_PARTS) {
      String problem =
          "there are more than "
              + MOST_PARTS
              + " jobs, counting each once for every node; give fewer files, or for sacct a shorter time";
      throw new UncheckedIOException(problem, new IOException(problem));
    }
    parts.add(part);
  }

  public boolean isEmpty() {
    return parts.isEmpty();
  }

  /** The jobs that ran, and have no comment of ours in Slurm's accounting. */
  public long uncommented() {
    return uncommented;
  }

  /** The records that were damaged, or of a later version. */
  public long unreadable() {
    return unreadable;
  }

  /** One run of a job, with the memory of all its measured nodes. */
  private record Run(JobPart all, long askedMib, long needMib, long unusedMib) {
    double hours() {
      return Integer.toUnsignedLong(all.end - all.start) / 3600.0;
    }
  }

  private void forEachRun(Consumer<Run> receiver) {
    parts.sort(JobPart.ORDER);
    for (int at = 0; at < parts.size(); ) {
      JobPart first = parts.get(at);
      JobPart all = startLike(first);
      long asked = 0;
      long need = 0;
      long unused = 0;
      while (at < parts.size()
          && parts.get(at).job == first.job
          && parts.get(at).run == first.run) {
        JobPart node = startLike(parts.get(at));
        for (; at < parts.size() && JobPart.ORDER.compare(parts.get(at), node) == 0; at++) {
          node.add(parts.get(at));
        }
        all.add(node);
        if (node.askedMib > 0 && node.needMib >= 0) {
          asked += node.askedMib;
          need += node.needMib;
          unused += Math.max(0, node.askedMib - node.needMib);
        }
      }
      if (Integer.toUnsignedLong(all.end) >= since.getEpochSecond()) {
        receiver.accept(new Run(all, asked, need, unused));
      }
    }
  }

  private static JobPart startLike(JobPart part) {
    JobPart sum = new JobPart();
    sum.job = part.job;
    sum.run = part.run;
    sum.node = part.node;
    sum.start = part.start;
    sum.end = part.end;
    return sum;
  }

  private static final class Sums {
    long jobs;
    long finished;
    long measured;
    long askedMib;
    long needMib;
    double askedMibHours;
    double unusedMibHours;
    long kills;
    long killedJobs;

    void add(Run run) {
      jobs++;
      measured += run.askedMib > 0 ? 1 : 0;
      askedMib += run.askedMib;
      needMib += run.needMib;
      if (run.all.finishedWell()) {
        finished++;
        askedMibHours += run.askedMib * run.hours();
        unusedMibHours += run.unusedMib * run.hours();
      }
      kills += run.all.kills;
      killedJobs += run.all.kills > 0 ? 1 : 0;
    }

    WasteReport.Group toGroup(String name) {
      long each = Math.max(1, measured);
      return new WasteReport.Group(
          name,
          jobs,
          finished,
          (askedMib / each) << 20,
          (needMib / each) << 20,
          askedMibHours / 1024,
          unusedMibHours / 1024,
          kills,
          killedJobs);
    }
  }

  public WasteReport report(String source) {
    Map<Integer, Sums> sums = new HashMap<>();
    Map<String, WasteReport.Rule> rules = new TreeMap<>();
    forEachRun(
        run -> {
          sums.computeIfAbsent(run.all.group, group -> new Sums()).add(run);
          if (run.all.wouldRefuse) {
            count(rules, REFUSING_RULE, "refused", run.all);
          } else if (run.all.wouldKill != JobPart.NONE) {
            count(rules, limits.textOf(run.all.wouldKill), "killed", run.all);
          }
        });
    List<WasteReport.Group> rows = new ArrayList<>();
    sums.forEach((group, sum) -> rows.add(sum.toGroup(nameOf(group))));
    rows.sort(
        Comparator.comparingDouble((WasteReport.Group row) -> -row.unusedGibHours())
            .thenComparing(WasteReport.Group::name));
    return new WasteReport(
        Instant.ofEpochSecond(since.getEpochSecond()).toString(),
        source,
        by,
        rows,
        List.copyOf(rules.values()));
  }

  private static void count(
      Map<String, WasteReport.Rule> rules, String rule, String verdict, JobPart job) {
    WasteReport.Rule before =
        rules.getOrDefault(
            verdict + rule, new WasteReport.Rule(rule, verdict, 0, new ArrayList<>()));
    if (before.firstJobs().size() < MOST_NAMED) {
      before.firstJobs().add(job.shown());
    }
    rules.put(
        verdict + rule, new WasteReport.Rule(rule, verdict, before.jobs() + 1, before.firstJobs()));
  }

  /** In the order of their ids. */
  public void forEachKilled(Consumer<WasteReport.KilledJob> receiver) {
    forEachRun(
        run -> {
          JobPart job = run.all;
          if (job.kills > 0 || job.wouldKill != JobPart.NONE || job.wouldRefuse) {
            receiver.accept(
                new WasteReport.KilledJob(
                    Instant.ofEpochSecond(Integer.toUnsignedLong(job.end)).toString(),
                    job.shown(),
                    nameOf(job.group),
                    job.kills,
                    job.kills == 0
                        ? null
                        : job.killLimit == JobPart.NONE ? "unknown" : limits.textOf(job.killLimit),
                    job.wouldKill == JobPart.NONE ? null : limits.textOf(job.wouldKill),
                    job.wouldRefuse,
                    run.askedMib << 20,
                    run.needMib << 20));
          }
        });
  }

  private String nameOf(int group) {
    String text = groups.textOf(group);
    return by != Grouping.USER || !text.matches("[0-9]+")
        ? text
        : users.computeIfAbsent(group, any -> userNames.apply(Long.parseLong(text)).orElse(text));
  }
}
