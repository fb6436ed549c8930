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
import org.stepfence.bridge.loading.Lifetime;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.bridge.log.LoggedOutput;
import org.stepfence.bridge.log.Logs;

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

  /** While the plugin's code runs, which may be long after its deadline. */
  private volatile boolean busy;

  /** For good, once the plugin's constructor or its {@code load} has failed. */
  private volatile boolean broken;

  private boolean leftOut;

  SiteInstance(SitePlugin source, LogSink log) {
    this.declaration = source.declaration();
    this.source = source;
    this.log = log;
  }

  boolean wants(SpankHook hook) {
    boolean cleansUp = hook == SpankHook.EXIT || hook == SpankHook.CLIENT_EXIT;
    return !busy
        && !broken
        && (!leftOut || cleansUp)
        && (declaration.hasHook(hook.method) || onlyLoadsAt(hook));
  }

  /** In userInit an embedded JVM has the user's euid, so a plugin must be loaded before that. */
  private boolean onlyLoadsAt(SpankHook hook) {
    return hook == SpankHook.INIT_POST_OPT
        ? needsLoad() && declaration.hasHook(SpankHook.USER_INIT.method)
        : hook == SpankHook.TASK_POST_FORK && needsLoad() && declaration.hasOnlyLifetimeHooks();
  }

  private boolean needsLoad() {
    return declaration.hasLifetimeHook() && !source.lifetime().isLoaded();
  }

  /** Gives the actions that the plugin asked for; none if it is optional and failed. */
  List<Action> call(SpankHook hook, Call call, HookView view) {
    Optional<HookFailed> failure = Optional.empty();
    if (needsLoad()) {
      failure = runApart(SpankHook.LOAD, call, () -> load(source, view.withoutStep()));
      broken = failure.isPresent();
    }
    if (source.lifetime().isOver()) {
      failure = failure("cannot run " + hook.method + ", as its JVM is stopping; try again");
    }
    if (failure.isEmpty() && declaration.hasHook(hook.method)) {
      failure = runApart(hook, call, () -> callInstance(hook, view));
    }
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

  /** Static, since the lifetime keeps the unload, which must not keep this step. */
  private static void load(SitePlugin source, HookView view) throws Exception {
    Declaration declaration = source.declaration();
    source
        .lifetime()
        .begin(
            () -> {
              Plugin plugin = source.newInstance();
              // An older jar may have a method of the same name that is no hook.
              if (declaration.hasHook(SpankHook.LOAD.method)) {
                SpankHook.LOAD.call(plugin, view);
              }
              return () -> {
                if (declaration.hasHook(SpankHook.UNLOAD.method)) {
                  SpankHook.UNLOAD.call(plugin, view);
                }
              };
            });
  }

  /** Ends the plugin for all of its instances. A failure is logged. */
  void unload(Call call) {
    if (source.lifetime().close()) {
      runApart(SpankHook.UNLOAD, call, source.lifetime()::end)
          .ifPresent(
              failure ->
                  log.log(source.optional() ? Level.WARN : Level.ERROR, failure.reply.message()));
    }
  }

  private void callInstance(SpankHook hook, HookView view) throws Exception {
    // Not so for the threads of load, which belong to no step.
    Logs.bindNewThreads(log);
    Plugin plugin = instance;
    if (plugin == null) {
      broken = true;
      plugin = source.newInstance();
      broken = false;
      instance = plugin;
    }
    hook.call(plugin, view);
  }

  private Optional<HookFailed> runApart(SpankHook hook, Call call, Lifetime.Code code) {
    // The worker claims the call to run it, and this thread to call it off. Only one succeeds.
    AtomicBoolean claimed = new AtomicBoolean();
    FutureTask<Optional<HookFailed>> work =
        new FutureTask<>(() -> claimed.getAndSet(true) ? Optional.empty() : runHere(hook, code));
    double share = source.optional() ? OPTIONAL_SHARE_OF_TIME : SHARE_OF_TIME;
    long nanos = Math.max(0, (long) (call.nanosLeft() * share));
    String problem =
        "did not finish " + hook.method + " within its deadline of " + nanos / 1_000_000 + " ms";
    try {
      if (nanos > 0) {
        busy = true;
        Workers.start(log, work);
        return work.get(nanos, TimeUnit.NANOSECONDS);
      }
    } catch (ExecutionException e) {
      problem = "failed in " + hook.method + " with an exception that cannot be printed";
    } catch (TimeoutException | InterruptedException e) {
      work.cancel(true);
    } finally {
      if (!claimed.getAndSet(true)) {
        busy = false;
      }
    }
    return failure(problem + "; tell an admin");
  }

  private Optional<HookFailed> failure(String problem) {
    String message = "plugin '" + declaration.name() + "' " + problem;
    return Optional.of(new HookFailed(Reply.jobFault(message), false));
  }

  private Optional<HookFailed> runHere(SpankHook hook, Lifetime.Code code) {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(source.classLoader());
    try {
      code.run();
      return Optional.empty();
    } catch (Throwable e) {
      return Optional.of(HookFailed.of(declaration, hook, e, declaration.name() + ": ", log));
    } finally {
      thread.setContextClassLoader(before);
      LoggedOutput.endLine();
      busy = false;
    }
  }
}
