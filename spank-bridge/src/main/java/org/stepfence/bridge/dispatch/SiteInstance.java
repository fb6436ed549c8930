package org.stepfence.bridge.dispatch;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.stepfence.api.LoadHook;
import org.stepfence.api.Plugin;
import org.stepfence.api.SlurmVersion;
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

  /** Whether the plugin's actions count, which they do not if it is optional and failed. */
  boolean call(SpankHook hook, Call call, HookView view) {
    try {
      if (needsLoad()) {
        Loading loading = new Loading(source, view.slurmVersion());
        broken = true;
        runApart(SpankHook.LOAD, call, () -> source.lifetime().begin(loading::load));
        broken = false;
      }
      if (source.lifetime().isOver()) {
        throw failure("cannot run " + hook.method + ", as its JVM is stopping; try again");
      }
      if (declaration.hasHook(hook.method)) {
        runApart(hook, call, () -> callInstance(hook, view));
      }
      return true;
    } catch (HookFailed e) {
      if (!source.optional() || e.isRefusal) {
        throw e;
      }
      leftOut = true;
      log.log(Level.WARN, "going on without an optional plugin: " + e.getMessage());
      return false;
    }
  }

  /** The hook of {@code load} and {@code unload}. It outlives the step, and holds nothing of it. */
  private record Loading(SitePlugin source, SlurmVersion slurmVersion) implements LoadHook {
    @Override
    public <A extends Record> A arguments(Class<A> type) {
      return source.declaration().arguments(type);
    }

    Lifetime.Code load() throws Exception {
      Plugin plugin = source.newInstance();
      callIfDeclared(SpankHook.LOAD, plugin);
      return () -> callIfDeclared(SpankHook.UNLOAD, plugin);
    }

    // An older jar may have a method of the same name that is no hook.
    private void callIfDeclared(SpankHook hook, Plugin plugin) throws Exception {
      if (source.declaration().hasHook(hook.method)) {
        hook.call(plugin, this);
      }
    }
  }

  /** Ends the plugin for all of its instances. A failure is logged. */
  void unload(Call call) {
    try {
      if (source.lifetime().close()) {
        runApart(SpankHook.UNLOAD, call, source.lifetime()::end);
      }
    } catch (HookFailed e) {
      log.log(source.optional() ? Level.WARN : Level.ERROR, e.reply.message());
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

  private void runApart(SpankHook hook, Call call, Lifetime.Code code) {
    // The worker claims the call to run it, and this thread to call it off. Only one succeeds.
    AtomicBoolean claimed = new AtomicBoolean();
    FutureTask<?> work = new FutureTask<>(() -> runHere(hook, code, claimed), null);
    double share = source.optional() ? OPTIONAL_SHARE_OF_TIME : SHARE_OF_TIME;
    long nanos = Math.max(0, (long) (call.nanosLeft() * share));
    String problem =
        "did not finish " + hook.method + " within its deadline of " + nanos / 1_000_000 + " ms";
    try {
      if (nanos > 0) {
        busy = true;
        Workers.start(log, work);
        work.get(nanos, TimeUnit.NANOSECONDS);
        return;
      }
    } catch (ExecutionException e) {
      if (e.getCause() instanceof HookFailed failed) {
        throw failed;
      }
      problem = "failed in " + hook.method + " with an exception that cannot be printed";
    } catch (TimeoutException | InterruptedException e) {
      work.cancel(true);
    } finally {
      if (!claimed.getAndSet(true)) {
        busy = false;
      }
    }
    throw failure(problem + "; tell an admin");
  }

  private HookFailed failure(String problem) {
    return new HookFailed(Reply.jobFault("plugin '" + declaration.name() + "' " + problem), false);
  }

  private void runHere(SpankHook hook, Lifetime.Code code, AtomicBoolean claimed) {
    if (claimed.getAndSet(true)) {
      return;
    }
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(source.classLoader());
    try {
      code.run();
    } catch (Throwable e) {
      throw HookFailed.of(declaration, hook, e, declaration.name() + ": ", log);
    } finally {
      thread.setContextClassLoader(before);
      LoggedOutput.endLine();
      busy = false;
    }
  }
}
