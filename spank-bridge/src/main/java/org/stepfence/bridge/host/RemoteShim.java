package org.stepfence.bridge.host;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.event.Level;
import org.stepfence.api.Bytes;
import org.stepfence.api.JobRecord;
import org.stepfence.bridge.dispatch.Shim;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.MessageType;
import org.stepfence.spi.Slurm;

/** The shim at the other end of a connection. */
final class RemoteShim implements Shim {
  private static final int LONGEST_TEXT = 1 << 16;
  private static final int SLURM_INFO = 1;
  private static final int SLURM_DEBUG = 2;

  final Opening opening;
  final Questions questions;
  private final Host host;

  RemoteShim(Host host, Opening opening) {
    this.host = host;
    this.opening = opening;

    this.questions = new Questions(host);
  }

  @Override
  public Optional<Slurm> laterCalls() {
    Optional<Supplement> supplement = questions.supplement();
    return supplement.isEmpty() || opening.step().isEmpty()
        ? Optional.empty()
        : Optional.of(
            new RemoteSlurm(questions, supplement.get(), opening.step().get().slurmstepdPid()));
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
