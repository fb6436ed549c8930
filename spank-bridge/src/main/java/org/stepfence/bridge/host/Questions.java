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
import org.jspecify.annotations.Nullable;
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
  record Answer(String error, List<Bytes> strings) {
    /** Reads what follows the id. */
    static Answer read(Decoder in) throws Malformed {
      Answer answer = new Answer(in.text(), in.strings());
      in.end();
      return answer;
    }

    List<Bytes> to(Question question) {
      if (!error.isEmpty()) {
        throw new Refusal("cannot " + question.purpose + ": " + error + "; try again");
      }
      return strings;
    }
  }

  private final Host host;
  private final AtomicLong ids = new AtomicLong();
  private final Map<Long, Consumer<Answer>> waiting = new ConcurrentHashMap<>();
  private volatile boolean closed;

  /** The hook that is running. */
  volatile @Nullable Call call;

  Questions(Host host) {
    this.host = host;
  }

  /** The shim sends an empty string for a name that there is not. */
  static Optional<String> named(Bytes name) {
    return name.equals(NOTHING) ? Optional.empty() : Optional.of(name.toString());
  }

  /** An answer that nobody waits for any more is dropped. */
  void deliver(long id, Answer answer) {
    Consumer<Answer> asker = waiting.remove(id);
    if (asker != null) {
      asker.accept(answer);
    }
  }

  void close() {
    closed = true;
    for (long id : waiting.keySet()) {
      deliver(id, GONE);
    }
  }

  boolean isClosed() {
    return closed;
  }

  /** Asks once. Throws {@link Refusal} if there is no answer in time. */
  List<Bytes> ask(Question question, Object... arguments) {
    return await(patience(), question, arguments).to(question);
  }

  /** Asks once, for what a launch can do without. */
  List<Bytes> askWithin(Duration atMost, Question question, Object... arguments) {
    return await(Math.min(atMost.toNanos(), patience()), question, arguments).to(question);
  }

  /** Asks once, for an action that may outlast the hook that is running. */
  void act(Question question, Object... arguments) {
    await(WAIT_OUTSIDE_HOOKS, question, arguments).to(question);
  }

  /** Asks again after a failure, at random moments so that a job's nodes do not ask together. */
  List<Bytes> askUntilAnswered(Question question, Object... arguments) {
    long deadline = System.nanoTime() + patience();
    for (long longest = FIRST_PAUSE; ; longest = Math.min(2 * longest, LONGEST_PAUSE)) {
      Answer answer = await(deadline - System.nanoTime(), question, arguments);
      boolean over = answer.error().isEmpty() || closed || Thread.currentThread().isInterrupted();
      long pause = over ? 0 : ThreadLocalRandom.current().nextLong(longest / 4, longest);
      if (over || deadline - System.nanoTime() < 2 * pause) {
        return answer.to(question);
      }
      LockSupport.parkNanos(pause);
    }
  }

  // A third of the hook's time is left, so that the user hears what was slow.
  private long patience() {
    Call current = call;
    return current == null ? WAIT_OUTSIDE_HOOKS : current.nanosLeft() / 3 * 2;
  }

  /**
   * Asks once and returns. The answer comes on the thread that reads the socket. An argument that
   * is not {@link Bytes} goes as its text.
   */
  long send(Consumer<Answer> asker, Question question, Object... arguments) {
    long id = ids.incrementAndGet();
    waiting.put(id, asker);
    Encoder message = new Encoder().number(id).choice(question);
    for (Object argument : arguments.length == 0 ? new Object[] {NOTHING} : arguments) {
      message.bytes(argument instanceof Bytes bytes ? bytes : Bytes.of(argument.toString()));
    }
    host.send(message.frame(MessageType.ASK));
    return id;
  }

  /** Asks once, and waits for at most so many nanoseconds. */
  Answer await(long nanos, Question question, Object... arguments) {
    Awaited reply = new Awaited();
    long id = send(reply, question, arguments);
    try {
      Answer answer = reply.answer.poll(closed ? 0 : nanos, TimeUnit.NANOSECONDS);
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

  /** No lambda, which would slow an embedded launch. */
  private static final class Awaited implements Consumer<Answer> {
    final BlockingQueue<Answer> answer = new ArrayBlockingQueue<>(1);

    @Override
    public void accept(Answer given) {
      answer.add(given);
    }
  }
}
