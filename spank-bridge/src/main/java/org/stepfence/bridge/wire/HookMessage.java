package org.stepfence.bridge.wire;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.stepfence.api.Bytes;
import org.stepfence.api.Task;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.spi.Text;

/**
 * The HOOK message.
 *
 * @param sequence what the reply must carry
 * @param name SPANK's name for the hook, or {@code resume}
 * @param details the numbers that only this hook knows
 */
public record HookMessage(long sequence, String name, Call call, List<Long> details) {
  private static final int NUMBERS_PER_TASK = 3;
  private static final long NANOS_PER_MILLI = 1_000_000;

  /** Reads what follows the type. */
  public static HookMessage read(Decoder in) throws Malformed {
    long sequence = in.number();
    // Both sides read CLOCK_MONOTONIC, so time that the message spent waiting counts too.
    long deadline = in.numberUpTo(Long.MAX_VALUE / NANOS_PER_MILLI) * NANOS_PER_MILLI;
    String name = in.text();
    Map<String, Bytes> options = new HashMap<>();
    for (int left = in.smallNumber(); left > 0; left--) {
      options.put(in.text(), in.bytes());
    }
    HookMessage hook = new HookMessage(sequence, name, new Call(deadline, options), in.numbers());
    in.end();
    return hook;
  }

  /** One of the details. */
  public long detail(int place) throws Malformed {
    if (place >= details.size()) {
      throw new Malformed(Text.quoted(name) + " lacks a detail");
    }
    return details.get(place);
  }

  /** A flag that a shim of the first revision does not send. */
  public boolean laterFlag(int place) {
    return place < details.size() && details.get(place) != 0;
  }

  /** A detail that is negative where Slurm does not know it. */
  public OptionalInt optionalDetail(int place) throws Malformed {
    return detail(place) < 0 ? OptionalInt.empty() : OptionalInt.of((int) detail(place));
  }

  /** The details of {@code task_post_fork} and {@code resume}. */
  public List<Task> tasks() throws Malformed {
    List<Task> tasks = new ArrayList<>();
    for (int i = 0; i < details.size(); i += NUMBERS_PER_TASK) {
      tasks.add(new Task((int) detail(i), (int) detail(i + 1), detail(i + 2)));
    }
    return tasks;
  }
}
