package org.stepfence.bridge.host;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.event.Level;
import org.stepfence.api.Bytes;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.dispatch.Booking;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.dispatch.Shim;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;
import org.stepfence.bridge.wire.Opening;
import org.stepfence.bridge.wire.Question;

/** The shim at the other end of a connection. */
final class RemoteShim implements Shim {
  private static final long LONGEST_WAIT = TimeUnit.SECONDS.toNanos(20);
  private static final int LONGEST_TEXT = 1 << 16;
  private static final int RECORD_FIELDS = 5;
  private static final int SLURM_INFO = 1;
  private static final int SLURM_DEBUG = 2;
  private static final Bytes NO_NAME = Bytes.of("");

  private record Answer(String error, List<Bytes> strings) {}

  private final Outlet outlet;
  private final Opening opening;
  private final boolean service;
  private final AtomicLong questions = new AtomicLong();
  private final Map<Long, BlockingQueue<Answer>> waiting = new ConcurrentHashMap<>();
  private volatile Optional<Call> call = Optional.empty();
  private volatile boolean closed;

  RemoteShim(Outlet outlet, Opening opening, boolean service) {
    this.outlet = outlet;
    this.opening = opening;
    this.service = service;
  }

  /** A question takes at most half of a hook's time, so that the user hears what was slow. */
  void setCall(Optional<Call> current) {
    call = current;
  }

  void receiveAnswer(Decoder in) throws Malformed {
    BlockingQueue<Answer> asker = waiting.remove(in.number());
    Answer answer = new Answer(in.text(), in.strings());
    in.end();
    if (asker != null) {
      asker.add(answer);
    }
  }

  void close() {
    closed = true;
    for (Long id : List.copyOf(waiting.keySet())) {
      BlockingQueue<Answer> asker = waiting.remove(id);
      if (asker != null) {
        asker.add(new Answer("Slurm has gone on", List.of()));
      }
    }
  }

  private List<Bytes> ask(Question question, Bytes name) {
    long id = questions.incrementAndGet();
    BlockingQueue<Answer> reply = new ArrayBlockingQueue<>(1);
    waiting.put(id, reply);
    Optional<Call> current = call;
    long wait =
        current.isEmpty() ? LONGEST_WAIT : Math.min(LONGEST_WAIT, current.get().nanosLeft() / 2);
    String error = "no answer came in time";
    try {
      outlet.send(new Encoder().number(id).choice(question).bytes(name).frame(MessageType.ASK));
      Answer answer = reply.poll(closed ? 0 : wait, TimeUnit.NANOSECONDS);
      if (answer != null && answer.error().isEmpty()) {
        return answer.strings();
      }
      error = answer == null ? error : answer.error();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      waiting.remove(id);
    }
    throw new Refusal("cannot " + question.purpose() + ": " + error + "; try again");
  }

  private static Optional<String> named(Bytes name) {
    return name.equals(NO_NAME) ? Optional.empty() : Optional.of(name.toString());
  }

  @Override
  public List<Bytes> environment() {
    return ask(Question.ENVIRONMENT, NO_NAME);
  }

  @Override
  public List<Bytes> argv() {
    return ask(Question.ARGV, NO_NAME);
  }

  @Override
  public Optional<Bytes> controlVariable(Bytes name) {
    return name.toString().indexOf('\0') >= 0
        ? Optional.empty()
        : ask(Question.CONTROL_VARIABLE, name).stream().findFirst();
  }

  @Override
  public Optional<String> userName() {
    return named(ask(Question.USER_NAME, NO_NAME).get(0));
  }

  @Override
  public Set<String> groupNames() {
    Set<String> names = new HashSet<>();
    for (Bytes name : ask(Question.GROUP_NAMES, NO_NAME)) {
      named(name).ifPresent(names::add);
    }
    return names;
  }

  @Override
  public JobRecord record() {
    List<Bytes> fields = ask(Question.JOB_RECORD, NO_NAME).subList(0, RECORD_FIELDS);
    return new Booking(
        fields.get(0).toString(),
        named(fields.get(1)),
        named(fields.get(2)),
        Integer.parseInt(fields.get(3).toString()),
        Integer.parseInt(fields.get(4).toString()));
  }

  @Override
  public void tell(String lines) {
    outlet.send(new Encoder().text(shortened(lines)).frame(MessageType.TELL));
  }

  @Override
  public void cancelStep() {
    outlet.send(new Encoder().frame(MessageType.CANCEL_STEP));
  }

  @Override
  public void cancelJob() {
    outlet.send(new Encoder().frame(MessageType.CANCEL_JOB));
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
    if (service && (serious || (shown && closed))) {
      Logs.CONSOLE.log(level, text);
    }
    if (shown || debugs()) {
      Encoder line = new Encoder().number(shown ? SLURM_INFO : SLURM_DEBUG);
      outlet.send(line.text(shortened(Logs.labelled(level, text))).frame(MessageType.LOG));
    }
  }

  private static String shortened(String text) {
    return text.length() <= LONGEST_TEXT ? text : text.substring(0, LONGEST_TEXT) + "...";
  }
}
