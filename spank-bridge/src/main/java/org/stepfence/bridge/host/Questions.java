package org.stepfence.bridge.host;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.stepfence.api.Bytes;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;

/** Asks one shim, and hands each answer to the thread that waits for it. */
final class Questions {
  private static final long WAIT_OUTSIDE_HOOKS = TimeUnit.SECONDS.toNanos(30);
  private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(4);
  private static final Bytes NOTHING = Bytes.of("");
  private static final Answer GONE = new Answer("Slurm has gone on", List.of());

  /** {@code error} is empty unless it failed. */
  record Answer(String error, List<Bytes> strings) {}

  private final Host host;
  private final AtomicLong ids = new AtomicLong();
  private final Map<Long, Consumer<Answer>> waiting = new ConcurrentHashMap<>();
  private volatile Optional<Call> call = Optional.empty();
  private volatile boolean closed;

  Questions(Host host) {
    this.host = host;
  }

  /** The shim sends an empty string for a name that there is not. */
  static Optional<String> named(Bytes name) {
    return name.equals(NOTHING) ? Optional.empty() : Optional.of(name.toString());
  }

  void setCall(Optional<Call> current) {
    call = current;
  }

  void receiveAnswer(Decoder in) throws Malformed {
    long id = in.number();
    Answer answer = new Answer(in.text(), in.strings());
    in.end();
    Consumer<Answer> asker = waiting.remove(id);
    if (asker != null) {
      asker.accept(answer);
    }
  }

  void close() {
    closed = true;
    for (Long id : List.copyOf(waiting.keySet())) {
      Consumer<Answer> asker = waiting.remove(id);
      if (asker != null) {
        asker.accept(GONE);
      }
    }
  }

  boolean isClosed() {
    return closed;
  }

  /** Asks once. Throws {@link Refusal} if there is no answer in time. */
  List<Bytes> ask(Question question, Bytes... arguments) {
    return strings(question, await(question, arguments, deadline()));
  }

  /** Asks once, for what a launch can do without. */
  List<Bytes> ask(Question question, Duration atMost) {
    long wait = Math.min(atMost.toNanos(), deadline() - System.nanoTime());
    return strings(question, await(question, new Bytes[0], System.nanoTime() + wait));
  }

  /** Asks once, for an action that may outlast the hook that is running. */
  void act(Question question, Bytes... arguments) {
    strings(question, await(question, arguments, System.nanoTime() + WAIT_OUTSIDE_HOOKS));
  }

  /** Asks again after a failure, at random moments so that a job's nodes do not ask together. */
  List<Bytes> askUntilAnswered(Question question, Bytes... arguments) {
    long deadline = deadline();
    for (long longest = FIRST_PAUSE; ; longest = Math.min(2 * longest, LONGEST_PAUSE)) {
      Answer answer = await(question, arguments, deadline);
      if (answer.error().isEmpty() || closed || Thread.currentThread().isInterrupted()) {
        return strings(question, answer);
      }
      long pause = ThreadLocalRandom.current().nextLong(longest / 4, longest);
      if (deadline - System.nanoTime() < 2 * pause) {
        return strings(question, answer);
      }
      LockSupport.parkNanos(pause);
    }
  }

  // A third of the hook's time is left, so that the user hears what was slow.
  private long deadline() {
    Optional<Call> current = call;
    return System.nanoTime()
        + (current.isEmpty() ? WAIT_OUTSIDE_HOOKS : current.get().nanosLeft() / 3 * 2);
  }

  /** Asks once and returns. The answer comes on the thread that reads the socket. */
  long send(Question question, Bytes[] arguments, Consumer<Answer> asker) {
    long id = ids.incrementAndGet();
    waiting.put(id, asker);
    Encoder message = new Encoder().number(id).choice(question);
    for (Bytes argument : arguments.length == 0 ? new Bytes[] {NOTHING} : arguments) {
      message.bytes(argument);
    }
    host.send(message.frame(MessageType.ASK));
    return id;
  }

  /** Asks once, and waits until a time of {@link System#nanoTime}. */
  Answer await(Question question, Bytes[] arguments, long deadline) {
    Awaited reply = new Awaited();
    long id = send(question, arguments, reply);
    try {
      Answer answer =
          reply.answer.poll(closed ? 0 : deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      if (answer != null) {
        return answer;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      waiting.remove(id);
    }
    return closed ? GONE : new Answer("no answer came in time", List.of());
  }

  private static List<Bytes> strings(Question question, Answer answer) {
    if (!answer.error().isEmpty()) {
      throw new Refusal("cannot " + question.purpose() + ": " + answer.error() + "; try again");
    }
    return answer.strings();
  }

  /** No lambda, which would slow an embedded launch. */
  private static final class Awaited implements Consumer<Answer> {
    final BlockingQueue<Answer> answer = new ArrayBlockingQueue<>(1);

    @Override
    public void accept(Answer given) {
      answer.add(given);
    }
  }
}
