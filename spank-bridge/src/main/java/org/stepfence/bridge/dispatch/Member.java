package org.stepfence.bridge.dispatch;

import org.slf4j.event.Level;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Plugin;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.loading.Declared;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.bridge.log.Logs;

/** One plugin's instance, for one step or command. */
abstract class Member {
  /** Calls one hook of a plugin. */
  interface Invocation {
    void on(Plugin plugin) throws Exception;
  }

  final Declared declared;
  final LogSink log;

  Member(Declared declared, LogSink log) {
    this.declared = declared;
    this.log = log;
  }

  /** Whether there is any point in {@link #run}. */
  boolean wants(String method) {
    return declared.hasHook(method);
  }

  /**
   * Calls the hook.
   *
   * @return false if it failed in a way that is only logged, so that its actions do not count
   */
  abstract boolean run(String method, Call call, Invocation invocation) throws Failure;

  /** For a hook whose failure changes nothing. */
  final void runLogged(String method, Call call, Invocation invocation) {
    try {
      runForNode(method, call, invocation);
    } catch (Failure e) {
      log.log(Level.ERROR, e.outcome().message());
    }
  }

  /** For a hook that can refuse no job: only a node's fault is more than logged. */
  final void runForNode(String method, Call call, Invocation invocation) throws Failure {
    try {
      if (wants(method)) {
        run(method, call, invocation);
      }
    } catch (Failure e) {
      if (e.outcome().verdict() == Outcome.Verdict.NODE_FAULT) {
        throw e;
      }
      log.log(Level.ERROR, e.outcome().message());
    }
  }

  /** Runs the exception's own methods, which are the plugin's code. */
  final Failure failure(String method, Throwable thrown, String label) {
    boolean deliberate = thrown instanceof Refusal || thrown instanceof NodeFault;
    String where = "plugin '" + declared.name() + "' failed in " + method;
    if (!deliberate) {
      log.log(Level.INFO, Logs.describe(where, thrown));
      return new Failure(Outcome.jobFault(where + ": " + thrown + "; tell an admin"), false);
    }
    if (thrown.getCause() != null) {
      // A node's fault has one line, unless the admin asks for more.
      Level level = thrown instanceof NodeFault ? Level.DEBUG : Level.INFO;
      log.log(level, Logs.describe(where, thrown.getCause()));
    }
    String message = label + thrown.getMessage();
    return new Failure(
        thrown instanceof Refusal ? Outcome.jobFault(message) : Outcome.nodeFault(message), true);
  }
}
