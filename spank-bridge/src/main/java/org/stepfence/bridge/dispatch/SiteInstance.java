package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.stepfence.api.Plugin;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.bridge.log.LogSink;

/** A site plugin's instance. Its code runs on another thread, which is left behind if it hangs. */
final class SiteInstance {
  /** The rest is kept for the reply, and for the built-in plugin's clean-up. */
  private static final double SHARE_OF_TIME = 0.7;

  /** The job goes on without an optional plugin, so that must leave time for the others. */
  private static final double OPTIONAL_SHARE_OF_TIME = 0.35;

  final Declaration declaration;
  private final SitePlugin source;
  private final LogSink log;
  private volatile @Nullable Plugin instance;

  /** While the plugin's code runs, and for good once its constructor has failed. */
  private volatile boolean unavailable;

  private boolean leftOut;

  SiteInstance(SitePlugin source, LogSink log) {
    this.declaration = source.declaration();
    this.source = source;
    this.log = log;
  }

  boolean wants(SpankHook hook) {
    boolean cleansUp = hook == SpankHook.EXIT || hook == SpankHook.CLIENT_EXIT;
    return !unavailable && (!leftOut || cleansUp) && declaration.hasHook(hook.method);
  }

  /** Gives the actions that the plugin asked for; none if it is optional and failed. */
  List<Action> call(SpankHook hook, Call call, HookView view) {
    Optional<HookFailed> failure = runApart(hook, call, view);
    if (failure.isEmpty()) {
      return view.ownActions();
    }
    if (!source.optional() || failure.get().isRefusal) {
      throw failure.get();
    }
    leftOut = true;
    log.log(Level.WARN, "going on without an optional plugin: " + failure.get().getMessage());
    return List.of();
  }

  private Optional<HookFailed> runApart(SpankHook hook, Call call, HookView view) {
    // The worker claims the call to run it, and this thread to call it off. Only one succeeds.
    AtomicBoolean claimed = new AtomicBoolean();
    FutureTask<Optional<HookFailed>> work =
        new FutureTask<>(() -> claimed.getAndSet(true) ? Optional.empty() : runHere(hook, view));
    double share = source.optional() ? OPTIONAL_SHARE_OF_TIME : SHARE_OF_TIME;
    long nanos = Math.max(0, (long) (call.nanosLeft() * share));
    String problem =
        "did not finish " + hook.method + " within its deadline of " + nanos / 1_000_000 + " ms";
    try {
      if (nanos > 0) {
        unavailable = true;
        Workers.start(log, work);
        return work.get(nanos, TimeUnit.NANOSECONDS);
      }
    } catch (ExecutionException e) {
      problem = "failed in " + hook.method + " with an exception that cannot be printed";
    } catch (TimeoutException | InterruptedException e) {
      work.cancel(true);
    } finally {
      if (!claimed.getAndSet(true)) {
        unavailable = false;
      }
    }
    String message = "plugin '" + declaration.name() + "' " + problem + "; tell an admin";
    return Optional.of(new HookFailed(Reply.jobFault(message), false));
  }

  private Optional<HookFailed> runHere(SpankHook hook, HookView view) {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(source.classLoader());
    try {
      Plugin plugin = instance;
      if (plugin == null) {
        plugin = source.newInstance();
        instance = plugin;
      }
      hook.call(plugin, view);
      return Optional.empty();
    } catch (Throwable e) {
      return Optional.of(HookFailed.of(declaration, hook, e, declaration.name() + ": ", log));
    } finally {
      thread.setContextClassLoader(before);
      unavailable = instance == null;
    }
  }
}
