package org.stepfence.bridge.host;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.MessageType;

/** The messages of a made-up step. */
final class ShimMessages {
  static final int TASKS = 4;
  private static final long SECONDS_PER_HOOK = 60;

  private ShimMessages() {}

  /** OPEN, as the shim writes it for step 0 of job 1. */
  static byte[] opening(List<String> arguments) {
    Encoder open = new Encoder().choice(Opening.Context.REMOTE).number(arguments.size());
    arguments.forEach(open::text);
    open.number(0).text("24.11.0").text("24").text("11").text("0").text("node1");
    for (long item :
        new long[] {1, 1000, 1000, 0, 0, 0, 0, 1, 0, TASKS, TASKS, 1, TASKS, 1, 1, 0}) {
      open.number(item);
    }
    open.number(1024).text("0-3").text("0-3").number(512).text("0-1").text("0-1");
    return open.frame(MessageType.OPEN);
  }

  /** What follows OPEN. */
  static byte[] supplement(String... strings) {
    Encoder answer = new Encoder().number(0).text("").number(strings.length);
    List.of(strings).forEach(answer::text);
    return answer.frame(MessageType.ANSWER);
  }

  /** HOOK, as the shim writes it where the user gave no option. */
  static byte[] hook(String name, long... details) {
    long deadline = TimeUnit.NANOSECONDS.toMillis(System.nanoTime()) + SECONDS_PER_HOOK * 1000;
    Encoder hook = new Encoder().number(1).number(deadline).text(name).number(0);
    hook.number(details.length);
    for (long detail : details) {
      hook.number(detail);
    }
    return hook.frame(MessageType.HOOK);
  }
}
