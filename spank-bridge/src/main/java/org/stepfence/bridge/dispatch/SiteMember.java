package org.stepfence.bridge.dispatch;

import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.stepfence.api.Plugin;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.bridge.log.LogSink;

/** A site's plugin. Its code runs on another thread, which is left behind if it hangs. */
final class SiteMember extends Member {
  /** The rest is kept for the reply, and for the built-in plugin's clean-up. */
  private static final double SHARE_OF_TIME = 0.7;

  /** The job goes on without an optional plugin, so that must leave time for the others. */
  private static final double OPTIONAL_SHARE_OF_TIME = 0.35;

  private final SitePlugin source;
  private volatile @Nullable Plugin instance;
  private volatile boolean running;
  private boolean constructed;
  private boolean leftOut;

  SiteMember(SitePlugin source, LogSink log) {
    super(source.declared(), log);
    this.source = source;
  }

  @Override
  boolean wants(String method) {
    boolean cleansUp = method.equals("exit") || method.equals("clientExit");
    boolean usable = !running && (!constructed || instance != null);
    return usable && (!leftOut || cleansUp) && super.wants(method);
  }

  @Override
  boolean run(String method, Call call, Invocation invocation) throws Failure {
    Optional<Failure> failure = runApart(method, call, invocation);
    if (failure.isEmpty()) {
      return true;
    }
    if (!source.optional() || failure.get().isRefusal()) {
      throw failure.get();
    }
    leftOut = true;
    log.log(Level.WARN, "going on without an optional plugin: " + failure.get().getMessage());
    return false;
  }

  private Optional<Failure> runApart(String method, Call call, Invocation invocation) {
    FutureTask<Optional<Failure>> work = new FutureTask<>(() -> runHere(method, invocation));
    double share = source.optional() ? OPTIONAL_SHARE_OF_TIME : SHARE_OF_TIME;
    long nanos = Math.max(0, (long) (call.nanosLeft() * share));
    constructed = true;
    running = true;
    Workers.start(log, work);
    String problem;
    try {
      return work.get(nanos, TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      problem = "failed in " + method + " with an exception that cannot be printed";
    } catch (TimeoutException | InterruptedException e) {
      work.cancel(true);
      problem = "did not finish " + method + " within its deadline of " + nanos / 1_000_000 + " ms";
    }
    String message = "plugin '" + declared.name() + "' " + problem + "; tell an admin";
    return Optional.of(new Failure(Outcome.jobFault(message), false));
  }

  private Optional<Failure> runHere(String method, Invocation invocation) {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(source.classLoader());
    try {
      Plugin plugin = instance;
      if (plugin == null) {
        plugin = source.newInstance();
        instance = plugin;
      }
      invocation.on(plugin);
      return Optional.empty();
    } catch (Throwable e) {
      return Optional.of(failure(method, e, declared.name() + ": "));
    } finally {
      thread.setContextClassLoader(before);
      running = false;
    }
  }
}
