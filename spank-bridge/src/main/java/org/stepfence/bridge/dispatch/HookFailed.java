package org.stepfence.bridge.dispatch;

import org.slf4j.event.Level;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.loading.Causes;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.bridge.log.Logs;

/** Ends the calls for one hook, with the reply that the shim gets. */
final class HookFailed extends RuntimeException {
  private static final long serialVersionUID = 1;

  final transient Reply reply;

  /** Whether a plugin refused the job, which even an optional one may do. */
  final boolean isRefusal;

  HookFailed(Reply reply, boolean isRefusal) {
    super(reply.message(), null, false, false);
    this.reply = reply;
    this.isRefusal = isRefusal;
  }

  /**
   * Runs the exception's own methods, which are the plugin's code.
   *
   * @param label goes in front of a message that the plugin wrote on purpose
   */
  static HookFailed of(
      Declaration plugin, SpankHook hook, Throwable thrown, String label, LogSink log) {
    String where = "plugin '" + plugin.name() + "' failed in " + hook.method;
    boolean refusal = thrown instanceof Refusal;
    if (!refusal && !(thrown instanceof NodeFault)) {
      log.log(Level.INFO, Logs.describe(where, thrown));
      return new HookFailed(
          Reply.jobFault(where + ": " + Causes.describe(thrown) + "; tell an admin"), false);
    }
    if (thrown.getCause() != null) {
      // A node's fault has one line, unless the admin asks for more.
      log.log(refusal ? Level.INFO : Level.DEBUG, Logs.describe(where, thrown.getCause()));
    }
    String message = label + thrown.getMessage();
    return new HookFailed(refusal ? Reply.jobFault(message) : Reply.nodeFault(message), refusal);
  }
}
