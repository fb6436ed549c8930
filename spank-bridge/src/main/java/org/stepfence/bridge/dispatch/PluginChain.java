package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.dispatch.HookView.Invocation;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.spi.BuiltInPlugin;

/**
 * The plugins of one step or command, in the order of their calls. Each call gives the actions so
 * far, or throws {@link HookFailed} if the hook's failures are more than logged.
 */
final class PluginChain {
  /** Makes the object that one plugin's method gets. */
  interface Views {
    HookView of(Invocation invocation);
  }

  private final Declaration builtInDeclaration;
  private final @Nullable BuiltInPlugin builtIn;
  private final List<SiteInstance> site = new ArrayList<>();
  private final Caller caller;

  /** {@code builtIn} is null where that plugin has no hook. */
  PluginChain(Site loaded, @Nullable BuiltInPlugin builtIn, Caller caller) {
    this.builtInDeclaration = loaded.builtInPlugin();
    this.builtIn = builtIn;
    this.caller = caller;
    for (SitePlugin plugin : loaded.plugins()) {
      site.add(new SiteInstance(plugin, caller.shim));
    }
  }

  /** Refuses a bad value even where no hook of its plugin reads it. */
  void checkOptions(Call call) {
    try {
      builtInDeclaration.checkOptions(call.options());
      for (SiteInstance plugin : site) {
        plugin.declaration.checkOptions(call.options());
      }
    } catch (Refusal e) {
      throw new HookFailed(Reply.jobFault(String.valueOf(e.getMessage())), true);
    }
  }

  boolean siteHas(SpankHook hook) {
    for (SiteInstance plugin : site) {
      if (plugin.declaration.hasHook(hook.method)) {
        return true;
      }
    }
    return false;
  }

  /** The plugins see the environment as the earlier actions leave it. */
  List<Action> callAll(SpankHook hook, Call call, List<Action> earlier, Views views) {
    return callSite(hook, call, callBuiltIn(hook, call, earlier, views), views);
  }

  /** On the caller's thread, under the shim's deadline alone. */
  List<Action> callBuiltIn(SpankHook hook, Call call, List<Action> earlier, Views views) {
    // A declaration lists only the methods of the public API.
    if (builtIn != null
        && (hook == SpankHook.TASKS_FORKED || builtInDeclaration.hasHook(hook.method))) {
      HookView view = views.of(new Invocation(caller, builtInDeclaration, call, earlier));
      try {
        hook.call(builtIn, view);
        return view.actions();
      } catch (Exception | Error e) {
        builtInFailed(hook, e);
      }
    }
    return earlier;
  }

  void builtInFailed(SpankHook hook, Throwable thrown) {
    failed(hook, HookFailed.of(builtInDeclaration, hook, thrown, "", caller.shim));
  }

  List<Action> callSite(SpankHook hook, Call call, List<Action> earlier, Views views) {
    List<Action> actions = earlier;
    for (SiteInstance plugin : site) {
      if (plugin.wants(hook)) {
        HookView view = views.of(new Invocation(caller, plugin.declaration, call, actions));
        try {
          actions = plugin.call(hook, call, view) ? view.actions() : actions;
        } catch (HookFailed e) {
          failed(hook, e);
        }
      }
    }
    return actions;
  }

  private void failed(SpankHook hook, HookFailed failure) {
    if (hook.onFailure == SpankHook.OnFailure.FAIL
        || (hook.onFailure == SpankHook.OnFailure.FAIL_FOR_NODE_FAULT
            && failure.reply.verdict() == Reply.Verdict.NODE_FAULT)) {
      throw failure;
    }
    caller.shim.log(Level.ERROR, failure.reply.message());
  }
}
