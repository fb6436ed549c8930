package org.stepfence.lab.site;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.stepfence.api.Argument;
import org.stepfence.api.ClientInit;
import org.stepfence.api.Hook;
import org.stepfence.api.LoadHook;
import org.stepfence.api.Plugin;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.TaskInit;

/**
 * Shares a thread and 4 MiB among its instances, and notes each load and unload in /lab/life-USER.
 */
@SpankPlugin(name = "sharer")
public final class Sharer implements Plugin {
  record Arguments(
      @Argument(help = "Marks this config's notes") String tag,
      @Argument(help = "Leave the thread running") boolean leak) {}

  private static final byte[] BALLAST = new byte[4 << 20];
  private static final ThreadPoolExecutor SHARED =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          work -> new Thread(work, "courier"));

  @Override
  public void load(LoadHook hook) throws IOException {
    SHARED.prestartCoreThread();
    note("load", hook);
  }

  @Override
  public void clientInit(ClientInit hook) {}

  @Override
  public void taskInit(TaskInit hook) {
    hook.tell(SHARED.getPoolSize() + " thread and " + BALLAST.length + " bytes");
  }

  @Override
  public void unload(LoadHook hook) throws IOException {
    if (!hook.arguments(Arguments.class).leak()) {
      SHARED.shutdown();
    }
    note("unload", hook);
  }

  private static void note(String event, Hook hook) throws IOException {
    Files.writeString(
        Path.of("/lab/life-" + System.getProperty("user.name")),
        event + " " + hook.arguments(Arguments.class).tag() + "\n",
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
  }
}
