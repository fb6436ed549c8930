package org.stepfence.bridge.host;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.stepfence.api.Bytes;
import org.stepfence.api.ClientInit;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.dispatch.ClientDispatcher;
import org.stepfence.bridge.dispatch.NodeDispatcher;
import org.stepfence.bridge.dispatch.Reply;
import org.stepfence.bridge.dispatch.SpankHook;
import org.stepfence.bridge.dispatch.StepDispatcher;
import org.stepfence.bridge.dispatch.StepItems;
import org.stepfence.bridge.dispatch.Workers;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.Frames;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.Text;

/**
 * One connection of a shim. Its hooks run in order, on a thread that it holds only while there are
 * some. The thread that feeds it never runs a hook, so the shim's answers get through.
 */
public final class Session implements Runnable {
  /** A shim awaits every reply but that to resume, so a peer that queues this many is broken. */
  private static final int MOST_QUEUED = 8;

  final Frames frames = new Frames();
  private final Host host;
  private boolean greeted;
  private @Nullable Opening opening;
  private volatile @Nullable RemoteShim opened;

  // Guarded by this.
  private final Deque<HookMessage> queue = new ArrayDeque<>();
  private boolean working;
  private boolean launched;

  // For the thread that works off the queue.
  private @Nullable StepDispatcher step;
  private @Nullable ClientDispatcher client;
  private boolean resumed;
  private final List<Site> loaded = new ArrayList<>();

  /** Nothing is sent before {@link #greet}. */
  public Session(Host host) {
    this.host = host;
  }

  /** Both sides start with their version, without waiting for the other's. */
  public void greet() {
    host.send(new Encoder().number(MessageType.PROTOCOL_VERSION).frame(MessageType.HELLO));
  }

  /** Takes bytes from the shim, always on the same thread. */
  public void feed(byte[] bytes, int count) throws Malformed {
    for (Decoder message : frames.feed(bytes, count)) {
      receive(message);
    }
  }

  private void receive(Decoder in) throws Malformed {
    MessageType type = in.type();
    RemoteShim shim = opened;
    if (type == MessageType.HELLO && !greeted) {
      checkVersion(in.number());
      greeted = true;
    } else if (type == MessageType.OPEN && greeted && opening == null) {
      opening = Opening.read(in, new Argv());
    } else if (type == MessageType.ANSWER && opening != null) {
      long id = in.numberUpTo(shim == null ? 0 : Long.MAX_VALUE);
      Questions.Answer answer = Questions.Answer.read(in);
      if (shim == null) {
        opened = new RemoteShim(host, opening, new Supplement(answer.strings()));
      } else {
        shim.questions.deliver(id, answer);
      }
    } else if (type == MessageType.HOOK && shim != null) {
      enqueue(shim, HookMessage.read(in, shim.opening.context()));
    } else if (opening != null && shim == null) {
      throw Supplement.tooOld();
    } else {
      throw new Malformed(type.name() + " came out of turn");
    }
  }

  // No lambda, whose linking would slow an embedded launch.
  private final class Argv implements Supplier<List<Bytes>> {
    @Override
    public List<Bytes> get() {
      return Objects.requireNonNull(opened).argv();
    }
  }

  private static void checkVersion(long version) throws Malformed {
    if (version != MessageType.PROTOCOL_VERSION) {
      throw new Malformed(
          "spank_stepfence.so speaks protocol "
              + version
              + " and this JVM speaks "
              + MessageType.PROTOCOL_VERSION
              + "; install one release of both, then run 'systemctl restart stepfence'");
    }
  }

  /** The step's log once the shim has said who it is, and until then the console. */
  LogSink log() {
    RemoteShim shim = opened;
    return shim == null ? Logs.CONSOLE : shim;
  }

  /** Whether another JVM could take over now without failing a launch or repeating a hook. */
  synchronized boolean isAtRest() {
    return launched && !working;
  }

  /** The connection has ended. */
  public synchronized void closed() {
    RemoteShim shim = opened;
    if (shim != null) {
      shim.questions.close();
      queue.clear();
      wake(shim);
    }
  }

  private synchronized void enqueue(RemoteShim shim, HookMessage message) throws Malformed {
    if (queue.size() == MOST_QUEUED) {
      throw new Malformed("hooks came without waiting for replies");
    }
    queue.add(message);
    launched |= message.hook() == SpankHook.TASKS_FORKED || message.hook() == SpankHook.RESUME;
    wake(shim);
  }

  private void wake(RemoteShim shim) {
    if (!working) {
      working = true;
      if (host.isService()) {
        Workers.start(shim, this);
      } else {
        Workers.startAlone(shim, this);
      }
    }
  }

  /** Works off the queue. No lambda: a JVM's first takes 10 ms to link. */
  @Override
  public void run() {
    RemoteShim shim = Objects.requireNonNull(opened);
    while (true) {
      HookMessage message;
      synchronized (this) {
        message = queue.poll();
        working = message != null || shim.questions.isClosed();
        if (!working) {
          return;
        }
      }
      if (message == null) {
        break;
      }
      answer(shim, message);
    }
    try {
      if (step != null) {
        step.abandon();
      }
    } finally {
      for (Site site : loaded) {
        host.release(site);
      }
    }
  }

  private void answer(RemoteShim shim, HookMessage message) {
    // After this JVM was stopped, the shim has gone on, and the pids may be others' by now.
    if (message.call().nanosLeft() <= 0) {
      host.close();
      return;
    }
    shim.questions.call = message.call();
    try {
      Reply reply = dispatch(shim, message);
      if (message.hook() == SpankHook.RESUME && reply.verdict() != Reply.Verdict.OK) {
        shim.log(Level.ERROR, "cannot resume the step: " + reply.message());
      }
      if (message.isLast()) {
        host.beforeLastReply(message.call());
      }
      host.send(Replies.frame(message.sequence(), reply));
    } catch (Malformed e) {
      shim.log(Level.ERROR, Text.printable("dropped a shim: " + e.getMessage()));
      host.close();
    } catch (RuntimeException | Error e) {
      String text = "internal error in " + message.hook().spankName() + ": " + e;
      host.send(Replies.frame(message.sequence(), Reply.jobFault(text + "; tell an admin")));
      shim.log(Level.ERROR, Logs.describe(text, e));
    } finally {
      shim.questions.call = null;
    }
  }

  /** The site is loaded at the first hook, and again at the next if that failed. */
  private Reply dispatch(RemoteShim shim, HookMessage message) throws Malformed {
    Opening opening = shim.opening;
    try {
      if (opening.step().isPresent()) {
        return toStep(shim, opening.step().get(), message);
      }
      if (opening.context().isClient()) {
        return toClient(shim, message);
      }
      return new NodeDispatcher(opening.facts(), load(opening), shim)
          .handle(message.hook(), message.call());
    } catch (ConfigException | NodeFault e) {
      return Reply.nodeFault(String.valueOf(e.getMessage()));
    } catch (Refusal e) {
      return Reply.jobFault(String.valueOf(e.getMessage()));
    }
  }

  private Site load(Opening opening) throws ConfigException {
    Site site =
        host.load(ConfigSource.ofPlugstack(opening.arguments()), opening.context().isClient());
    loaded.add(site);
    return site;
  }

  private Reply toStep(RemoteShim shim, StepItems items, HookMessage message)
      throws Malformed, ConfigException {
    resumed |= message.hook() == SpankHook.RESUME;
    if (step == null) {
      Site site = load(shim.opening);
      // A step that runs already has had the hooks that could refuse it.
      if (!resumed) {
        site.requireSamePlugins(shim.supplement.plugins);
      }
      step = new StepDispatcher(shim.opening.facts(), items, site, shim, host.isService());
    }
    Call call = message.call();
    return switch (message.hook()) {
      case TASKS_FORKED -> step.tasksForked(call, message.tasks());
      case RESUME -> step.resume(call, message.tasks());
      case TASK_EXIT -> {
        if (message.detail(4) != 0) {
          shim.supplement.variables.put("SLURM_RESTART_COUNT", Long.toString(message.detail(4)));
        }
        yield step.taskExit(call, (int) message.detail(0), message.status(1), message.exits());
      }
      case EXIT -> step.exit(call);
      default -> step.setUp(message.hook(), call);
    };
  }

  private Reply toClient(RemoteShim shim, HookMessage message) throws Malformed, ConfigException {
    if (client == null) {
      ClientInit.Context context = ClientInit.Context.valueOf(shim.opening.context().name());
      client = new ClientDispatcher(shim.opening.facts(), context, load(shim.opening), shim);
    }
    return message.hook() == SpankHook.LOCAL_USER_INIT
        ? client.localUserInit(message.call(), message.launching())
        : client.handle(message.hook(), message.call());
  }
}
