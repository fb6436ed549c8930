package org.stepfence.accounting.waste;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.RecordLines;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.waste.WasteReport.Grouping;

/**
 * The runs of past jobs, from records or from Slurm's accounting. It keeps some 70 bytes for each
 * job and node, and nothing for a step.
 */
public final class History {
  /** What fits in the command's heap. */
  private static final int MOST_PARTS = 5_000_000;

  private static final int MOST_PARTS_WITH_FACTS = 1_500_000;

  private static final int MOST_TEXTS = 100_000;

  /** One run of a job, with the memory of all its measured nodes. */
  static final class Whole {
    final JobPart all = new JobPart();
    private final List<JobPart> nodes = new ArrayList<>(1);
    long askedMib;
    long needMib;
    long unusedMib;

    private void add(JobPart node) {
      all.add(node);
      nodes.add(node);
      if (node.askedMib > 0 && node.needMib >= 0) {
        askedMib += node.askedMib;
        needMib += node.needMib;
        unusedMib += Math.max(0, node.askedMib - node.needMib);
      }
    }

    /** One for each node, with its own memory and kills, and the times and end of the whole. */
    private List<Whole> byNode() {
      List<Whole> each = new ArrayList<>();
      for (JobPart node : nodes) {
        Whole one = new Whole();
        one.add(node);
        one.all.takeEndOf(all);
        one.all.group = node.node;
        each.add(one);
      }
      return each;
    }

    Optional<Run> run() {
      return all.facts == null || all.needMib < 0
          ? Optional.empty()
          : Optional.of(
              all.toRun(
                  nodes.size() == 1
                      ? all.node
                      : nodes.stream().map(one -> one.node).collect(Collectors.joining(",")),
                  askedMib,
                  Math.max(needMib, all.needMib)));
    }
  }

  final Grouping by;
  final Instant since;
  private final Selection selection;
  private boolean sawOurComment;
  private final LongFunction<Optional<String>> userNames;
  private final Map<String, String> users = new HashMap<>();
  private final Map<String, String> groups = new HashMap<>();
  private final Map<String, String> nodes = new HashMap<>();
  private final Map<String, String> limits = new HashMap<>();
  private final List<JobPart> parts = new ArrayList<>();

  /**
   * A job's records lie close together, so most find their part here. The others meet it in the
   * sort.
   */
  private final @Nullable JobPart[] recent = new JobPart[1 << 16];

  private final Map<Run.Source, Long> sources = new EnumMap<>(Run.Source.class);

  /** Only if it is grouped by name does it keep what {@link #takeRuns} needs. */
  public History(Grouping by, Selection selection, LongFunction<Optional<String>> userNames) {
    this.by = by;
    this.selection = selection;
    this.since = selection.since().truncatedTo(ChronoUnit.SECONDS);
    this.userNames = userNames;
  }

  /** Counts the records that are damaged, or of a later version. */
  public long addRecords(RecordLines lines) throws IOException {
    return lines.decode("", line -> SlimRecord.decode(line, by, selection), this::add);
  }

  /** Counts the jobs that ran, and are left out since nobody has measured them. */
  public long addAccounted(Accounting slurm) throws IOException {
    AtomicLong unmeasured = new AtomicLong();
    slurm.accountedSince(
        since,
        selection.users().size() == 1
            ? OptionalLong.of(selection.users().iterator().next())
            : OptionalLong.empty(),
        true,
        job -> {
          Optional<JobPart> part = AccountedPart.of(job, by, by == Grouping.NAME);
          sawOurComment |= part.isPresent() && part.get().source == Run.Source.STEPFENCE;
          if (!selection.hasUser(job.uid())
              || !selection.hasPlace(job.account(), job.partition())
              || !selection.hasEnd(job.end().orElseThrow())) {
            return;
          }
          if (by == Grouping.NODE) {
            part.ifPresent(whole -> AccountedPart.byNode(job, whole).forEach(this::add));
          } else {
            part.ifPresent(this::add);
          }
          part.ifPresent(known -> sources.merge(known.source, 1L, Long::sum));
          unmeasured.addAndGet(part.isEmpty() && job.seconds() > 0 ? 1 : 0);
        });
    return unmeasured.get();
  }

  /** Whether any job in Slurm's accounting had it, selected or not. */
  public boolean sawOurComment() {
    return sawOurComment;
  }

  /** The selection, as it follows a count of jobs. */
  public String scope() {
    Instant until = selection.until();
    return listed(" of ", selection.users().stream().map(uid -> userNamed(uid.toString())))
        + listed(" in account ", selection.accounts().stream())
        + listed(" in partition ", selection.partitions().stream())
        + " since "
        + Entry.local(since.toString())
        + (until == null ? "" : " until " + Entry.local(until.toString()));
  }

  private static String listed(String start, Stream<String> names) {
    String all = names.sorted().collect(Collectors.joining(", "));
    return all.isEmpty() ? "" : start + all;
  }

  /** How many of the jobs from Slurm's accounting have their need from each source. */
  public Map<Run.Source, Long> sources() {
    return Collections.unmodifiableMap(sources);
  }

  /**
   * Those that were measured, in the order of their ids. The history is empty afterwards, to make
   * room for them.
   */
  public List<Run> takeRuns() {
    List<Run> runs = new ArrayList<>();
    forEachRun(whole -> whole.run().ifPresent(runs::add));
    parts.clear();
    return runs;
  }

  private void add(JobPart part) {
    part.node = nodes.computeIfAbsent(part.node, same -> same);
    int most = by == Grouping.NAME ? MOST_PARTS_WITH_FACTS : MOST_PARTS;
    part.group = shared(groups, part.group);
    part.killLimit = shared(limits, part.killLimit);
    part.wouldKill = shared(limits, part.wouldKill);
    int slot = (part.job * 7919 + part.node.hashCode()) & (recent.length - 1);
    JobPart known = recent[slot];
    if (known != null && JobPart.BY_NODE.compare(known, part) == 0) {
      known.add(part);
    } else if (parts.size() < most) {
      recent[slot] = part;
      parts.add(part);
    } else {
      String problem =
          "there are more than "
              + most
              + " jobs, counting each once for every node; give fewer files, or for sacct a shorter time";
      throw new UncheckedIOException(problem, new IOException(problem));
    }
  }

  /** Keeps each text once. Past a limit, further texts share one. */
  private static String shared(Map<String, String> known, String text) {
    boolean hasRoom = known.size() < MOST_TEXTS || text.isEmpty();
    return hasRoom
        ? known.computeIfAbsent(text, same -> same)
        : known.getOrDefault(text, "(others)");
  }

  public boolean isEmpty() {
    return parts.isEmpty();
  }

  /** In the order of their ids. */
  void forEachRun(Consumer<Whole> receiver) {
    parts.sort(JobPart.BY_NODE);
    Whole run = new Whole();
    JobPart node = new JobPart();
    for (int next = 1; next <= parts.size(); next++) {
      JobPart part = parts.get(next - 1);
      node.add(part);
      if (next == parts.size() || JobPart.BY_NODE.compare(part, parts.get(next)) != 0) {
        run.add(node);
        node = new JobPart();
      }
      if (next == parts.size() || JobPart.BY_RUN.compare(part, parts.get(next)) != 0) {
        if (run.all.isInPlace && selection.hasEnd(run.all.end())) {
          (by == Grouping.NODE ? run.byNode() : List.of(run)).forEach(receiver);
        }
        run = new Whole();
      }
    }
  }

  String nameOf(String group) {
    String name = by == Grouping.NAME ? group.substring(group.indexOf(' ') + 1) : group;
    return name.isEmpty() ? "(unknown)" : by == Grouping.USER ? userNamed(name) : name;
  }

  /** Null unless the groups are names, each of which belongs to one user. */
  @Nullable String userOf(String group) {
    return by == Grouping.NAME
        ? userNamed(group.substring(0, Math.max(0, group.indexOf(' '))))
        : null;
  }

  String userNamed(String id) {
    return !id.matches("[0-9]+")
        ? id
        : users.computeIfAbsent(id, uid -> userNames.apply(Long.parseLong(uid)).orElse(uid));
  }
}
