package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.stepfence.api.ClientInit;
import org.stepfence.api.StepId;
import org.stepfence.bridge.loading.Site;

/** The hooks of one run of srun, sbatch or salloc. */
public final class ClientDispatcher {
  /** The step that srun is about to launch. */
  public record Launching(
      long jobId, StepId stepId, OptionalInt nodeCount, OptionalInt totalTaskCount) {}

  private final Caller caller;
  private final ClientInit.Context context;
  private final PluginChain plugins;
  private Optional<Launching> launching = Optional.empty();

  /** The built-in plugin has no hook in a client. */
  public ClientDispatcher(Facts facts, ClientInit.Context context, Site site, Shim shim) {
    this.caller = new Caller(facts, shim);
    this.context = context;
    this.plugins = new PluginChain(site, null, caller);
  }

  /** SPANK's {@code local_user_init}. */
  public synchronized Reply localUserInit(Call call, Launching step) {
    launching = Optional.of(step);
    return handle(SpankHook.LOCAL_USER_INIT, call);
  }

  /** {@code CLIENT_INIT}, {@code CLIENT_INIT_POST_OPT} or {@code CLIENT_EXIT}. */
  public synchronized Reply handle(SpankHook hook, Call call) {
    caller.forgetEnvironment();
    try {
      List<Action> actions =
          plugins.callAll(hook, call, List.of(), i -> new ClientView(i, context, launching));
      return hook == SpankHook.CLIENT_EXIT ? Reply.NOTHING : Reply.of(actions);
    } catch (HookFailed e) {
      return e.reply;
    }
  }
}
