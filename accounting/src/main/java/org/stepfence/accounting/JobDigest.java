package org.stepfence.accounting;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;

/**
 * The little of a job's summary that Slurm's accounting keeps, as one line of {@code key=value}
 * words. It has no quote or backslash, which slurmdbd would not escape.
 *
 * @param needBytes on the fullest node, as are the limit and what was asked
 * @param allNeedBytes on all nodes together, as is {@code allAskedBytes}
 * @param killLimits the kinds of limit at which it had kills
 * @param advice the option to give, or a {@link MemoryAdvice}'s verdict if there is no figure
 * @param wouldKill under {@code Enforce=no}, the rule that would have killed it
 * @param end as in an {@link Outcome}, like what follows it; null in an older comment
 * @param wouldBorrow whether it was only watched, and so would have borrowed that much
 */
public record JobDigest(
    @Nullable Long needBytes,
    @Nullable Long limitBytes,
    long askedBytes,
    int nodes,
    long allNeedBytes,
    long allAskedBytes,
    long kills,
    List<String> killLimits,
    boolean thrashed,
    int missingNodes,
    String advice,
    @Nullable String wouldKill,
    boolean wouldRefuse,
    @Nullable String end,
    @Nullable String unfinishedStep,
    boolean signalled,
    boolean readBack,
    boolean reachedMaxProcesses,
    long borrowedBytes,
    boolean wouldBorrow,
    long gaveWay,
    @Nullable Sized sized,
    boolean stepsNameMemory,
    boolean takesSizedJobs,
    @Nullable FirstKill firstKill) {
  static final String START = "stepfence v1 ";

  /**
   * A run's digest, with the id by which its user knows the job.
   *
   * @param state Slurm's; null in the records
   * @param earlier the runs before it that have a digest
   * @param measuredBy null if the figures are ours
   */
  public record Named(
      String job,
      JobDigest digest,
      @Nullable String state,
      List<Named> earlier,
      @Nullable String measuredBy) {
    public Named(String job, JobDigest digest, @Nullable String state, List<Named> earlier) {
      this(job, digest, state, earlier, null);
    }

    /** The earlier ones, and this one. */
    public List<Named> runs() {
      List<Named> runs = new ArrayList<>(earlier);
      runs.add(new Named(job, digest, state, List.of()));
      return runs;
    }

    public String json() {
      return RecordJson.encode("job", fields());
    }

    private JsonObject fields() {
      JsonObject fields = new JsonObject();
      fields.addProperty("job_name", job);
      fields.addProperty("state", state);
      fields.addProperty("measured_by", Objects.requireNonNullElse(measuredBy, "stepfence"));
      RecordJson.GSON.toJsonTree(digest).getAsJsonObject().asMap().forEach(fields::add);
      if (!earlier.isEmpty()) {
        JsonArray runs = new JsonArray();
        earlier.forEach(run -> runs.add(run.fields()));
        fields.add("earlier_runs", runs);
      }
      return fields;
    }
  }

  public static JobDigest of(JobSummary summary) {
    NodeUse total = summary.total();
    MemoryAdvice advice = summary.trustedAdvice();
    Outcome outcome = total.outcomeOrUnknown();
    WatchOnly watched = total.watchOnly();
    List<String> kinds = total.killLimits().stream().map(LimitRecord::kind).toList();
    return new JobDigest(
        total.needBytes(),
        total.limit() == null ? null : total.limit().bytes(),
        total.askedBytes(),
        summary.nodes(),
        summary.allNeedBytes(),
        summary.allAskedBytes(),
        Math.max(total.kills(), total.hadKill() ? 1 : 0),
        total.hadKill() && kinds.isEmpty() ? List.of("unknown") : kinds,
        total.steps().stream().anyMatch(step -> step.demand().thrashing() != null),
        summary.missingCount(),
        advice.request() == null ? advice.verdict() : advice.request().toString(),
        watched == null || watched.wouldKill() == null ? null : watched.wouldKill().rule(),
        watched != null && watched.wouldRefuse() != null,
        outcome.jobEnd().name().toLowerCase(Locale.ROOT),
        outcome.unfinishedStep(),
        outcome.signalled(),
        outcome.readBack(),
        outcome.reachedMaxProcesses(),
        outcome.borrowedBytes(),
        watched != null && outcome.borrowedBytes() > 0,
        outcome.gaveWay(),
        total.job() == null ? null : total.job().sized(),
        total.stepsNameMemory() != null,
        summary.takesSizedJobs() != null,
        outcome.firstKill());
  }

  public Outcome outcome() {
    return new Outcome(
        end,
        true,
        null,
        null,
        unfinishedStep,
        signalled,
        null,
        readBack,
        reachedMaxProcesses,
        borrowedBytes,
        gaveWay,
        firstKill,
        null);
  }

  public String encode() {
    String words =
        "need="
            + (needBytes == null ? "unknown" : mebibytes(needBytes))
            + " limit="
            + (limitBytes == null ? "none" : mebibytes(limitBytes))
            + (askedBytes == 0 ? "" : " asked=" + mebibytes(askedBytes))
            + (nodes == 1
                ? ""
                : " nodes="
                    + nodes
                    + " all_need="
                    + mebibytes(allNeedBytes)
                    + " all_asked="
                    + mebibytes(allAskedBytes))
            + (missingNodes == 0 ? "" : " missing=" + missingNodes)
            + (kills == 0 ? "" : " kills=" + kills + " kill=" + String.join(",", killLimits))
            + (firstKill == null ? "" : " first_kill=" + firstKill.encode())
            + (thrashed ? " thrashed=yes" : "")
            + (wouldKill == null ? "" : " would_kill=" + wouldKill)
            + (wouldRefuse ? " would_refuse=yes" : "")
            + (end == null ? "" : " end=" + end)
            + (unfinishedStep == null ? "" : " unfinished_step=" + unfinishedStep)
            + (signalled ? " signalled=yes" : "")
            + (readBack ? " read_back=yes" : "")
            + (reachedMaxProcesses ? " max_processes=yes" : "")
            + (borrowedBytes == 0
                ? ""
                : (wouldBorrow ? " would_borrow=" : " borrowed=")
                    + mebibytes(Math.max(1 << 20, borrowedBytes)))
            + (gaveWay == 0 ? "" : " gave_way=" + gaveWay)
            + (sized == null ? "" : sized.words())
            + (stepsNameMemory ? " step_mem=yes" : "")
            + (takesSizedJobs ? " takes_sized=yes" : "")
            + " advice="
            + advice;
    return START + words.replaceAll("[^A-Za-z0-9 =,._%-]", "");
  }

  static String mebibytes(long bytes) {
    return ((bytes + (1 << 19)) >> 20) + "M";
  }

  /**
   * Empty for another's text, a damaged one, or one of a later version. Unknown words are skipped.
   */
  static Optional<JobDigest> decode(String line) {
    if (!line.startsWith(START)) {
      return Optional.empty();
    }
    Map<String, String> words = new HashMap<>();
    for (String word : line.substring(START.length()).split(" ", -1)) {
      int equals = word.indexOf('=');
      words.put(word.substring(0, Math.max(0, equals)), word.substring(equals + 1));
    }
    String advice = words.get("advice");
    if (advice == null) {
      return Optional.empty();
    }
    try {
      Long need = bytes(words.get("need"));
      long asked = Objects.requireNonNullElse(bytes(words.get("asked")), 0L);
      return Optional.of(
          new JobDigest(
              need,
              bytes(words.get("limit")),
              asked,
              Integer.parseInt(words.getOrDefault("nodes", "1")),
              Objects.requireNonNullElse(bytes(words.get("all_need")), need == null ? 0L : need),
              Objects.requireNonNullElse(bytes(words.get("all_asked")), need == null ? 0L : asked),
              Long.parseLong(words.getOrDefault("kills", "0")),
              words.containsKey("kill") ? List.of(words.get("kill").split(",", -1)) : List.of(),
              words.containsKey("thrashed"),
              Integer.parseInt(words.getOrDefault("missing", "0")),
              advice,
              words.get("would_kill"),
              words.containsKey("would_refuse"),
              words.get("end"),
              words.get("unfinished_step"),
              words.containsKey("signalled"),
              words.containsKey("read_back"),
              words.containsKey("max_processes"),
              Objects.requireNonNullElse(
                  bytes(words.getOrDefault("borrowed", words.get("would_borrow"))), 0L),
              words.containsKey("would_borrow"),
              Long.parseLong(words.getOrDefault("gave_way", "0")),
              Sized.in(line).orElse(null),
              words.containsKey("step_mem"),
              words.containsKey("takes_sized"),
              words.containsKey("first_kill") ? FirstKill.decode(words.get("first_kill")) : null));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static @Nullable Long bytes(@Nullable String size) {
    return size == null || size.equals("unknown") || size.equals("none")
        ? null
        : Size.parse(size).bytes();
  }
}
