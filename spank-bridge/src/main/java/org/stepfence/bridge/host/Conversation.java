package org.stepfence.bridge.host;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.slf4j.event.Level;
import org.stepfence.bridge.dispatch.Outcome;
import org.stepfence.bridge.dispatch.Workers;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.HookMessage;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.Opening;
import org.stepfence.bridge.wire.Replies;
import org.stepfence.spi.Text;

/** Runs one shim's hooks in order, on a thread that it holds only while there are some. */
final class Conversation {
  /** The shim waits for each reply but that of resume, so more is no shim. */
  private static final int MOST_QUEUED = 8;

  final RemoteShim shim;
  private final Outlet outlet;
  private final Router router;
  private final Deque<HookMessage> queue = new ArrayDeque<>();
  private boolean working;
  private boolean launched;
  private boolean ended;

  Conversation(Host host, Outlet outlet, Opening opening) {
    this.outlet = outlet;
    this.shim = new RemoteShim(outlet, opening, host.isService());
    this.router = Router.of(opening, host, shim);
  }

  synchronized void enqueue(HookMessage hook) throws Malformed {
    if (queue.size() == MOST_QUEUED) {
      throw new Malformed("hooks came without waiting for replies");
    }
    queue.add(hook);
    launched |= hook.name().equals("task_post_fork") || hook.name().equals("resume");
    wake();
  }

  synchronized void end() {
    shim.questions.close();
    ended = true;
    queue.clear();
    wake();
  }

  synchronized boolean isAtRest() {
    return launched && !working;
  }

  private void wake() {
    if (!working) {
      working = true;
      Workers.start(shim, this::work);
    }
  }

  private void work() {
    while (true) {
      HookMessage hook;
      synchronized (this) {
        hook = queue.poll();
        working = hook != null || ended;
        if (!working) {
          return;
        }
      }
      if (hook == null) {
        router.abandon();
        return;
      }
      answer(hook);
    }
  }

  private void answer(HookMessage hook) {
    // After this JVM was stopped, the shim has gone on, and the pids may be others' by now.
    if (hook.call().nanosLeft() <= 0) {
      outlet.close();
      return;
    }
    shim.questions.setCall(Optional.of(hook.call()));
    try {
      Outcome outcome = router.route(hook);
      if (hook.name().equals("resume") && outcome.verdict() != Outcome.Verdict.OK) {
        shim.log(Level.ERROR, "cannot resume the step: " + outcome.message());
      }
      outlet.send(Replies.frame(hook.sequence(), outcome));
    } catch (Malformed e) {
      shim.log(Level.ERROR, Text.printable("dropped a shim: " + e.getMessage()));
      outlet.close();
    } catch (RuntimeException | Error e) {
      String message = "internal error in " + hook.name() + ": " + e;
      outlet.send(Replies.frame(hook.sequence(), Outcome.jobFault(message + "; tell an admin")));
      shim.log(Level.ERROR, Logs.describe(message, e));
    } finally {
      shim.questions.setCall(Optional.empty());
    }
  }
}
