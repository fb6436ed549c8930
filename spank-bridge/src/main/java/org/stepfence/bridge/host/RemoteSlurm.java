package org.stepfence.bridge.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import org.stepfence.api.Bytes;
import org.stepfence.api.JobEnd;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.spi.Slurm;

/** Slurm, through a step's shim. */
record RemoteSlurm(Questions questions, Supplement supplement, long slurmstepd) implements Slurm {
  private static final Set<Integer> RUNNING_OR_SUSPENDED = Set.of(1, 2);

  @Override
  public Map<String, String> variables() {
    return supplement.variables;
  }

  @Override
  public List<String> commandStart() {
    return supplement.commandStart;
  }

  @Override
  public boolean discardsStderr() {
    Path stderr = Path.of("/proc", Long.toString(slurmstepd), "fd", "2");
    try {
      return variables().containsKey("SLURM_STEPFENCE_NO_STDERR")
          || Files.readSymbolicLink(stderr).equals(Path.of("/dev/null"));
    } catch (IOException slurmstepdIsGone) {
      return false;
    }
  }

  @Override
  public BriefRecord briefRecord() {
    return new RecordFields(questions.askUntilAnswered(Question.BRIEF_JOB_RECORD)).brief();
  }

  @Override
  public Cpus cpus() {
    return new JobFacts(questions::askUntilAnswered).cpus();
  }

  @Override
  public Optional<Size> requestedMemory() {
    return new JobFacts(questions::askUntilAnswered).requestedMemory();
  }

  @Override
  public Optional<Size> requestedMemory(Duration atMost) {
    return new JobFacts(question -> questions.askWithin(atMost, question)).requestedMemory();
  }

  @Override
  public Optional<JobEnd> jobEnd(Duration atMost) {
    return askIfKnown(atMost, Question.JOB_STATE).flatMap(answer -> endOf(stateIn(answer)));
  }

  @Override
  public Optional<Running> running(Duration atMost) {
    return askIfKnown(atMost, Question.JOB_STATE)
        .filter(answer -> RUNNING_OR_SUSPENDED.contains(stateIn(answer)))
        .map(
            answer ->
                new Running(Long.parseLong(answer.get(1).toString()), answer.get(2).toString()));
  }

  @Override
  public boolean setAdminComment(String text, Duration atMost) {
    return askIfKnown(atMost, Question.SET_ADMIN_COMMENT, text).isPresent();
  }

  /** For a question that came with revision 6. An older shim would close the connection. */
  private Optional<List<Bytes>> askIfKnown(
      Duration atMost, Question question, Object... arguments) {
    try {
      return supplement.revision < 6
          ? Optional.empty()
          : Optional.of(questions.askWithin(atMost, question, arguments));
    } catch (Refusal noAnswer) {
      return Optional.empty();
    }
  }

  // Slurm's enum job_states is the low byte, below the flags.
  private static int stateIn(List<Bytes> answer) {
    return (int) (number(answer) & 0xff);
  }

  // A job that still has a step waits only if requeued.
  private static Optional<JobEnd> endOf(int state) {
    return Optional.ofNullable(
        switch (state) {
          case 0 -> JobEnd.REQUEUED;
          case 3 -> JobEnd.COMPLETED;
          case 4 -> JobEnd.CANCELLED;
          case 5 -> JobEnd.FAILED;
          case 6, 10 -> JobEnd.TIMEOUT;
          case 7, 9 -> JobEnd.NODE_FAIL;
          case 8 -> JobEnd.PREEMPTED;
          case 11 -> JobEnd.OUT_OF_MEMORY;
          default -> null;
        });
  }

  @Override
  public OptionalLong uidOf(String name) {
    return id(Question.USER_ID, name);
  }

  @Override
  public OptionalLong gidOf(String name) {
    return id(Question.GROUP_ID, name);
  }

  private OptionalLong id(Question question, String name) {
    Optional<String> id = Questions.named(questions.askUntilAnswered(question, name).get(0));
    return id.isEmpty() ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(id.get()));
  }

  @Override
  public OptionalInt knownFirstRank() {
    try {
      return OptionalInt.of((int) number(questions.ask(Question.KNOWN_FIRST_RANK)));
    } catch (Refusal noTaskHasStarted) {
      return OptionalInt.empty();
    }
  }

  @Override
  public int firstRank() {
    return (int) number(questions.askUntilAnswered(Question.FIRST_RANK));
  }

  @Override
  public void killStep(long job, long step) {
    questions.act(Question.KILL_STEP, job, step);
  }

  @Override
  public void endJobOutOfMemory(long job) {
    questions.act(Question.END_JOB, job);
  }

  @Override
  public void notifyJob(long job, String text) {
    questions.act(Question.NOTIFY_JOB, job, text);
  }

  @Override
  public void forward(String node, Path socket, String text) {
    questions.act(Question.FORWARD, node, socket, text);
  }

  @Override
  public void print(String lines) {
    questions.act(Question.PRINT, lines);
  }

  private static long number(List<Bytes> answer) {
    return Long.parseLong(answer.get(0).toString());
  }
}
