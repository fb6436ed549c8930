package org.stepfence.accounting.slurm;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.stepfence.accounting.JobId;

/** Asks and tells through squeue, scontrol, sacct and sacctmgr. */
final class SlurmAccounting implements Accounting {
  private static final Duration DEADLINE = Duration.ofSeconds(60);
  private static final Duration DEADLINE_OF_MANY = Duration.ofMinutes(30);
  private static final String SQUEUE_FIELDS =
      "JobID,JobArrayID,UserID,State,NumNodes,NodeList,admin_comment,GroupID,RestartCnt";

  /** Without these, sacct would also send every job that waits or runs. */
  private static final String ENDS = "--state=CD,F,OOM,TO,CA,RQ,PR,NF,DL,BF,RS";

  // A job's name can hold any separator, and newlines, but not one that is drawn after it was
  // named.
  static String separator() {
    return "|"
        + Long.toString(ThreadLocalRandom.current().nextLong(Long.MAX_VALUE), Character.MAX_RADIX)
        + "|";
  }

  private static SlurmCommand.Result run(String... words) throws IOException {
    return SlurmCommand.runInShell(DEADLINE, words[0], SlurmCommand.of(List.of(words)));
  }

  @Override
  public List<Queued> queued(JobId job) throws IOException {
    String separator = separator();
    String format =
        "--Format=" + SQUEUE_FIELDS.replace(",", ":" + separator + ",") + ":" + separator;
    SlurmCommand.Result result =
        run("squeue", "--noheader", "--all", "--states=all", "--jobs=" + job, format);
    if (result.exitCode() != 0 && !result.output().contains("Invalid job id")) {
      throw SlurmCommand.failure("squeue", result);
    }
    List<Queued> jobs = new ArrayList<>();
    for (String row : (result.output() + "\n").split(Pattern.quote(separator + "\n"), -1)) {
      String[] cells = row.split(Pattern.quote(separator), -1);
      if (cells.length == 9) {
        // Warnings come before the first row.
        long id = Long.parseLong(cells[0].substring(cells[0].lastIndexOf('\n') + 1));
        if (job.covers(id, cells[1])) {
          jobs.add(
              new Queued(
                  id,
                  cells[1],
                  Long.parseLong(cells[2]),
                  Long.parseLong(cells[7]),
                  cells[3],
                  cells[4].matches("[0-9]{1,9}") ? Integer.parseInt(cells[4]) : 0,
                  cells[5],
                  cells[6].equals("(null)") ? "" : cells[6],
                  Long.parseLong(cells[8])));
        }
      }
    }
    return jobs;
  }

  @Override
  public List<Accounted> accounted(JobId job) throws IOException {
    return find(job, List.of("--jobs=" + job), /* withSteps= */ false);
  }

  @Override
  public List<Accounted> runs(JobId job, boolean withSteps) throws IOException {
    List<Accounted> runs = find(job, List.of("--duplicates", "--jobs=" + job), withSteps);
    runs.sort(Comparator.comparing(run -> run.end().orElse(Instant.MAX)));
    return runs;
  }

  private static List<Accounted> find(JobId job, List<String> filter, boolean withSteps)
      throws IOException {
    List<Accounted> jobs = new ArrayList<>();
    sacct(DEADLINE, filter, withSteps, jobs::add);
    jobs.removeIf(found -> !job.covers(found.id(), found.shown()));
    return jobs;
  }

  @Override
  public void accountedSince(
      Instant since, OptionalLong uid, boolean withSteps, Consumer<Accounted> receiver)
      throws IOException {
    long seconds = Math.max(1, Duration.between(since, Instant.now()).toSeconds());
    List<String> filter =
        new ArrayList<>(
            List.of("--duplicates", ENDS, "--starttime=now-" + seconds, "--endtime=now"));
    filter.add(uid.isPresent() ? "--uid=" + uid.getAsLong() : "--allusers");
    sacct(
        DEADLINE_OF_MANY,
        filter,
        withSteps,
        job -> {
          if (job.end().isPresent() && !job.end().get().isBefore(since)) {
            receiver.accept(job);
          }
        });
  }

  private static void sacct(
      Duration deadline, List<String> filter, boolean withSteps, Consumer<Accounted> receiver)
      throws IOException {
    String separator = separator();
    ProcessBuilder sacct =
        SlurmCommand.of(List.of("sacct", "--noheader", "--noconvert", "--parsable2"));
    sacct.command().addAll(List.of("--delimiter=" + separator, "--format=" + SacctRows.FIELDS));
    sacct.command().addAll(filter);
    if (!withSteps) {
      sacct.command().add("--allocations");
    }
    sacct.environment().put("SLURM_TIME_FORMAT", "%s");
    SacctRows rows = new SacctRows(separator, receiver);
    int exitCode = SlurmCommand.run(deadline, "sacct", sacct, rows::take);
    if (exitCode != 0) {
      throw SlurmCommand.failure("sacct", new SlurmCommand.Result(exitCode, rows.otherLines()));
    }
    rows.finish();
  }

  @Override
  public boolean commentInController(String shown, String text) throws IOException {
    try {
      return run("scontrol", "update", "JobId=" + shown, "AdminComment=" + text).exitCode() == 0;
    } catch (SlurmCommand.NoAnswer e) {
      return false; // The database may still take it.
    }
  }

  @Override
  public void commentInDatabase(String shown, String text) throws IOException {
    String which = "JobID=" + shown;
    String comment = "AdminComment=" + text;
    SlurmCommand.Result result =
        run("sacctmgr", "--immediate", "modify", "job", "where", which, "set", comment);
    if (result.exitCode() != 0) {
      throw SlurmCommand.failure("sacctmgr", result);
    }
  }
}
