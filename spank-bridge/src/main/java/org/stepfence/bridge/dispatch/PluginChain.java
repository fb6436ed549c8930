package org.stepfence.bridge.dispatch;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.spi.BuiltInPlugin;

/**
 * The plugins of one step or command, in the order of their calls. Each call gives the actions that
 * the plugins asked for, or throws {@link HookFailed} if the hook's failures are more than logged.
 */
final class PluginChain {
  /** Makes the object that one plugin's method gets. */
  interface Views {
    HookView of(HookView.Invocation invocation);
  }

  private final Declaration builtInDeclaration;
  private final @Nullable BuiltInPlugin builtIn;
  private final List<SiteInstance> site = new ArrayList<>();
  private final LogSink log;

  /** {@code builtIn} is null where that plugin has no hook. */
  PluginChain(Site loaded, @Nullable BuiltInPlugin builtIn, LogSink log) {
    this.builtInDeclaration = loaded.builtInPlugin();
    this.builtIn = builtIn;
    this.log = log;
    for (SitePlugin plugin : loaded.plugins()) {
      site.add(new SiteInstance(plugin, log));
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

  List<Action> callAll(SpankHook hook, Call call, Views views) {
    return callAll(hook, call, List.of(), views);
  }

  /** The plugins see the environment as the earlier actions leave it. */
  List<Action> callAll(SpankHook hook, Call call, List<Action> earlier, Views views) {
    List<Action> actions = new ArrayList<>(earlier);
    callBuiltIn(hook, call, actions, views);
    callSite(hook, call, actions, views);
    return List.copyOf(actions.subList(earlier.size(), actions.size()));
  }

  void callBuiltIn(SpankHook hook, Call call, Views views) {
    callBuiltIn(hook, call, new ArrayList<>(), views);
  }

  /** On the caller's thread, under the shim's deadline alone. */
  private void callBuiltIn(SpankHook hook, Call call, List<Action> actions, Views views) {
    // A declaration lists only the methods of the public API.
    if (builtIn != null
        && (hook == SpankHook.TASKS_FORKED || builtInDeclaration.hasHook(hook.method))) {
      HookView view =
          views.of(new HookView.Invocation(builtInDeclaration, call, List.copyOf(actions)));
      try {
        hook.call(builtIn, view);
        actions.addAll(view.ownActions());
      } catch (Exception | Error e) {
        builtInFailed(hook, e);
      }
    }
  }

  void builtInFailed(SpankHook hook, Throwable thrown) {
    failed(hook, HookFailed.of(builtInDeclaration, hook, thrown, "", log));
  }

  void callSite(SpankHook hook, Call call, Views views) {
    callSite(hook, call, new ArrayList<>(), views);
  }

  private void callSite(SpankHook hook, Call call, List<Action> actions, Views views) {
    for (SiteInstance plugin : site) {
      if (plugin.wants(hook)) {
        HookView view =
            views.of(new HookView.Invocation(plugin.declaration, call, List.copyOf(actions)));
        try {
          actions.addAll(plugin.call(hook, call, view));
        } catch (HookFailed e) {
          failed(hook, e);
        }
      }
    }
  }

  private void failed(SpankHook hook, HookFailed failure) {
    if (hook.onFailure == SpankHook.OnFailure.FAIL
        || (hook.onFailure == SpankHook.OnFailure.FAIL_FOR_NODE_FAULT
            && failure.reply.verdict() == Reply.Verdict.NODE_FAULT)) {
      throw failure;
    }
    log.log(Level.ERROR, failure.reply.message());
  }
}
