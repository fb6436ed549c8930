package org.stepfence.bridge.host;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.stepfence.api.Bytes;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.StepId;
import org.stepfence.api.Task;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.dispatch.ClientDispatcher;
import org.stepfence.bridge.dispatch.SpankHook;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.spi.TaskExits;
import org.stepfence.spi.Text;

/**
 * The HOOK message.
 *
 * @param sequence what the reply must carry
 * @param details the numbers that only this hook knows
 */
record HookMessage(long sequence, SpankHook hook, Call call, List<Long> details) {
  private static final int NUMBERS_PER_TASK = 3;
  private static final long NANOS_PER_MILLI = 1_000_000;

  // What the shim sends in each context. It has no message of its own for the other hooks.
  private static final List<SpankHook> OF_STEP =
      List.of(
          SpankHook.INIT,
          SpankHook.INIT_POST_OPT,
          SpankHook.USER_INIT,
          SpankHook.TASKS_FORKED,
          SpankHook.RESUME,
          SpankHook.TASK_EXIT,
          SpankHook.EXIT);
  private static final List<SpankHook> OF_CLIENT =
      List.of(
          SpankHook.CLIENT_INIT,
          SpankHook.CLIENT_INIT_POST_OPT,
          SpankHook.LOCAL_USER_INIT,
          SpankHook.CLIENT_EXIT);
  private static final List<SpankHook> OF_NODE =
      List.of(
          SpankHook.SLURMD_INIT, SpankHook.SLURMD_EXIT, SpankHook.JOB_PROLOG, SpankHook.JOB_EPILOG);

  /** Reads what follows the type. */
  static HookMessage read(Decoder in, Opening.Context context) throws Malformed {
    long sequence = in.number();
    // Both sides read CLOCK_MONOTONIC, so time that the message spent waiting counts too.
    long deadline = in.numberUpTo(Long.MAX_VALUE / NANOS_PER_MILLI) * NANOS_PER_MILLI;
    SpankHook hook = named(in.text(), context);
    Map<String, Bytes> options = new HashMap<>();
    for (long left = in.numberUpTo(Integer.MAX_VALUE); left > 0; left--) {
      options.put(in.text(), in.bytes());
    }
    Call call = new Call(System.nanoTime(), deadline, options);
    HookMessage message = new HookMessage(sequence, hook, call, in.numbers());
    in.end();
    return message;
  }

  private static SpankHook named(String name, Opening.Context context) throws Malformed {
    List<SpankHook> hooks =
        context == Opening.Context.REMOTE ? OF_STEP : context.isClient() ? OF_CLIENT : OF_NODE;
    for (SpankHook hook : hooks) {
      if (hook.spankName().equals(name)) {
        return hook;
      }
    }
    throw new Malformed("there is no hook " + Text.quoted(name) + " in this context");
  }

  /** One of the details. */
  long detail(int place) throws Malformed {
    if (place >= details.size()) {
      throw new Malformed(hook.spankName() + " lacks a detail");
    }
    return details.get(place);
  }

  ExitStatus status(int place) throws Malformed {
    return ExitStatus.ofWaitStatus((int) detail(place));
  }

  /** The details of {@code task_exit}. A shim of revision 5 sends only the first five. */
  TaskExits exits() throws Malformed {
    boolean all = details.size() > 8;
    // A task starts as a copy of slurmstepd, so only a clearly higher figure is a program's own.
    long residentKib = all && detail(7) > detail(8) / 8 * 9 ? detail(7) : 0;
    return new TaskExits(
        detail(3) != 0,
        detail(2) != 0,
        status(all && detail(5) != 0 ? 5 : 1),
        all && detail(6) != 0,
        residentKib << 10);
  }

  /** slurmd, the prolog and the epilog have a connection for each hook. */
  boolean isLast() {
    return hook == SpankHook.EXIT || hook == SpankHook.CLIENT_EXIT || OF_NODE.contains(hook);
  }

  /** The details of {@code local_user_init}. */
  ClientDispatcher.Launching launching() throws Malformed {
    return new ClientDispatcher.Launching(
        detail(0), StepId.ofSlurm(detail(1)), optionalDetail(2), optionalDetail(3));
  }

  /** A detail that is negative where Slurm does not know it. */
  private OptionalInt optionalDetail(int place) throws Malformed {
    return detail(place) < 0 ? OptionalInt.empty() : OptionalInt.of((int) detail(place));
  }

  /** The details of {@code task_post_fork} and {@code resume}. */
  List<Task> tasks() throws Malformed {
    List<Task> tasks = new ArrayList<>();
    for (int i = 0; i < details.size(); i += NUMBERS_PER_TASK) {
      tasks.add(new Task((int) detail(i), (int) detail(i + 1), detail(i + 2)));
    }
    return tasks;
  }
}
