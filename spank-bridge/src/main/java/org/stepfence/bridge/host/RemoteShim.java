package org.stepfence.bridge.host;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.event.Level;
import org.stepfence.api.Bytes;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.HelperExit;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.dispatch.ClientProcess;
import org.stepfence.bridge.dispatch.Shim;
import org.stepfence.bridge.host.Questions.Answer;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.MessageType;
import org.stepfence.spi.Slurm;
import org.stepfence.spi.Text;

/** The shim at the other end of a connection. */
final class RemoteShim implements Shim {
  private static final int LONGEST_TEXT = 1 << 16;
  private static final int SLURM_INFO = 1;
  private static final int SLURM_DEBUG = 2;

  /** For the shim's own work around a question. */
  private static final Duration SLACK = Duration.ofSeconds(10);

  private static final ExitStatus KILLED = new ExitStatus.Signaled(9, false);

  final Opening opening;
  final Supplement supplement;
  final Questions questions;
  private final Host host;

  RemoteShim(Host host, Opening opening, Supplement supplement) {
    this.host = host;
    this.opening = opening;
    this.supplement = supplement;
    this.questions = new Questions(host);
  }

  @Override
  public Slurm slurm() {
    return new RemoteSlurm(questions, supplement, opening.step().orElseThrow().slurmstepdPid());
  }

  @Override
  public List<Bytes> environment() {
    return questions.ask(Question.ENVIRONMENT);
  }

  @Override
  public List<Bytes> argv() {
    return questions.ask(Question.ARGV);
  }

  @Override
  public Optional<Bytes> controlVariable(Bytes name) {
    return name.toString().indexOf('\0') >= 0
        ? Optional.empty()
        : questions.ask(Question.CONTROL_VARIABLE, name).stream().findFirst();
  }

  @Override
  public Optional<String> userName() {
    return Questions.named(questions.askUntilAnswered(Question.USER_NAME).get(0));
  }

  @Override
  public Set<String> groupNames() {
    Set<String> names = new HashSet<>();
    for (Bytes name : questions.askUntilAnswered(Question.GROUP_NAMES)) {
      Questions.named(name).ifPresent(names::add);
    }
    return names;
  }

  @Override
  public JobRecord record() {
    return new RecordFields(questions.askUntilAnswered(Question.JOB_RECORD)).whole();
  }

  @Override
  public void tell(String lines) {
    host.send(new Encoder().text(shortened(lines)).frame(MessageType.TELL));
  }

  @Override
  public void cancelStep() {
    host.send(new Encoder().frame(MessageType.CANCEL_STEP));
  }

  @Override
  public void cancelJob() {
    host.send(new Encoder().frame(MessageType.CANCEL_JOB));
  }

  @Override
  public void tasksFenced() {
    questions.await(SLACK.toNanos(), Question.TASKS_FENCED);
    // A shim that has not heard this may give the launch to another JVM.
    if (questions.isClosed()) {
      throw new Refusal("cannot go on with the launch: Slurm has gone on; try again");
    }
  }

  @Override
  public HelperExit runHelper(Duration deadline, List<String> command) {
    Object[] arguments = helperArguments(Math.max(1, deadline.toMillis()), command);
    Answer answer = questions.await(deadline.plus(SLACK).toNanos(), Question.HELPER, arguments);
    if (!answer.error().isEmpty()) {
      throw new Refusal(
          "cannot run " + Text.quoted(command.get(0)) + ": " + answer.error() + "; tell an admin");
    }
    return helperExit(answer);
  }

  @Override
  public void startHelper(List<String> command, Consumer<String> failed) {
    questions.send(answer -> report(answer, failed), Question.HELPER, helperArguments(0, command));
  }

  private void report(Answer answer, Consumer<String> failed) {
    if (answer.error().isEmpty()) {
      HelperExit exit = helperExit(answer);
      // SIGKILL is how a step's end reaches it.
      if (!exit.succeeded() && !exit.status().equals(Optional.of(KILLED))) {
        failed.accept(exit.status().orElseThrow() + ", after printing: " + exit.output());
      }
    } else if (!questions.isClosed()) { // Otherwise it runs on without this JVM.
      failed.accept(answer.error());
    }
  }

  private static Object[] helperArguments(long millis, List<String> command) {
    return Stream.concat(Stream.of(millis), command.stream()).toArray();
  }

  private static HelperExit helperExit(Answer answer) {
    int status = Integer.parseInt(answer.strings().get(0).toString());
    return new HelperExit(
        status < 0 ? Optional.empty() : Optional.of(ExitStatus.ofWaitStatus(status)),
        answer.strings().get(1));
  }

  @Override
  public ClientProcess client() {
    Path process = Path.of("/proc", Long.toString(supplement.pid));
    return new RemoteClient(questions, supplement.client, process);
  }

  @Override
  public boolean debugs() {
    return opening.debugs();
  }

  /** Never at Slurm's error level, which a healthy job's user would see. */
  @Override
  public void log(Level level, String text) {
    boolean serious = level == Level.ERROR || level == Level.WARN;
    // A client's log is the user's terminal.
    boolean shown = serious || (level == Level.INFO && !opening.context().isClient());
    if (host.isService() && (serious || (shown && questions.isClosed()))) {
      Logs.CONSOLE.log(level, text);
    }
    if (shown || debugs()) {
      Encoder line = new Encoder().number(shown ? SLURM_INFO : SLURM_DEBUG);
      host.send(line.text(shortened(Logs.labelled(level, text))).frame(MessageType.LOG));
    }
  }

  private static String shortened(String text) {
    return text.length() <= LONGEST_TEXT ? text : text.substring(0, LONGEST_TEXT) + "...";
  }
}
