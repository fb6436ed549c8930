package org.stepfence.cli.warmup;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.dispatch.Reply;
import org.stepfence.bridge.dispatch.SpankHook;
import org.stepfence.bridge.host.Host;
import org.stepfence.bridge.host.Session;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SiteLoader;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.Frames;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;
import org.stepfence.spi.ConfigException;

/** Sends a session what the shim would send for one made-up step, job or sbatch, with no socket. */
final class PlayedShim implements Host {
  private static final int TASKS = 4;
  private static final long BATCH = 0xfffffffbL;
  private static final long EXTERN = 0xfffffffcL;
  private static final int CONTEXT_ALLOCATOR = 1;
  private static final int CONTEXT_REMOTE = 2;
  private static final long SECONDS_PER_HOOK = 60;

  private final SiteLoader loader;
  private final Session session = new Session(this);
  private final BlockingQueue<byte[]> received = new LinkedBlockingQueue<>();

  PlayedShim(SiteLoader loader) {
    this.loader = loader;
  }

  /** Runs step 0 of job 1 from its launch to its exit, with these words in plugstack.conf. */
  void runStep(List<String> arguments) throws IOException, Malformed, InterruptedException {
    runStep(arguments, 0, TASKS);
  }

  /** The same for a batch job, whose extern step outlasts its script. */
  void runBatchJob(List<String> arguments) throws IOException, Malformed, InterruptedException {
    try {
      launch(arguments, EXTERN, 0);
      new PlayedShim(loader).runStep(arguments, BATCH, 1);
      call(SpankHook.EXIT);
    } finally {
      session.closed();
    }
  }

  private void runStep(List<String> arguments, long step, int taskCount)
      throws IOException, Malformed, InterruptedException {
    try {
      launch(arguments, step, taskCount);
      call(SpankHook.TASK_EXIT, 0, 0, 1, 1, 0);
      call(SpankHook.EXIT);
    } finally {
      session.closed();
    }
  }

  private void launch(List<String> arguments, long step, int taskCount)
      throws IOException, Malformed, InterruptedException {
    Encoder open = opening(CONTEXT_REMOTE, arguments);
    int slurmsCount = Math.max(1, taskCount);
    LongStream.of(step, 0, 0, 0, 1, 0, slurmsCount, slurmsCount, 1, TASKS, 1, 1, 0)
        .forEach(open::number);
    open.number(1024).text("0-3").text("0-3").number(512).text("0-1").text("0-1");
    connect(open);
    long[] tasks = new long[3 * taskCount];
    Arrays.setAll(tasks, i -> i / 3);
    call(SpankHook.TASKS_FORKED, tasks);
  }

  void runSbatch(List<String> arguments) throws IOException, Malformed, InterruptedException {
    try {
      connect(opening(CONTEXT_ALLOCATOR, arguments));
      call(SpankHook.CLIENT_INIT);
      call(SpankHook.CLIENT_EXIT);
    } finally {
      session.closed();
    }
  }

  /** The layout is that of the shim's opening.c. */
  private static Encoder opening(int context, List<String> arguments) {
    Encoder open = new Encoder().number(context).number(arguments.size());
    arguments.forEach(open::text);
    open.number(0).text("24.11.0").text("24").text("11").text("0").text("node1");
    return open.number(1).number(1000).number(1000);
  }

  private void connect(Encoder opening) throws Malformed {
    session.greet();
    feed(new Encoder().number(MessageType.PROTOCOL_VERSION).frame(MessageType.HELLO));
    feed(opening.frame(MessageType.OPEN));
    feed(supplement());
  }

  /** As the shim's opening.c, for an srun with a memory option in a batch job. */
  private static byte[] supplement() {
    List<String> strings =
        List.of(
            "revision=5",
            "SLURM_JOB_NAME=job",
            "SLURM_JOB_NODELIST=node1",
            "SLURM_JOB_NUM_NODES=1",
            "SLURM_MEM_PER_NODE=1024",
            "SLURM_STEPFENCE_SRUN=step --mem=512=",
            "word=/bin/true");
    Encoder answer = new Encoder().number(0).text("").number(strings.size());
    strings.forEach(answer::text);
    return answer.frame(MessageType.ANSWER);
  }

  private void call(SpankHook hook, long... details)
      throws IOException, Malformed, InterruptedException {
    long deadline = TimeUnit.NANOSECONDS.toMillis(System.nanoTime()) + SECONDS_PER_HOOK * 1000;
    Encoder message = new Encoder().number(1).number(deadline).text(hook.spankName()).number(0);
    message.number(details.length);
    LongStream.of(details).forEach(message::number);
    feed(message.frame(MessageType.HOOK));

    Decoder reply;
    MessageType type;
    do {
      byte[] frame = received.poll(SECONDS_PER_HOOK, TimeUnit.SECONDS);
      if (frame == null || frame.length == 0) {
        throw new IOException(hook.spankName() + " got no reply");
      }
      reply = new Frames().feed(frame, frame.length).get(0);
      type = reply.type();
      if (type == MessageType.ASK) {
        feed(new Encoder().number(reply.number()).text("").number(0).frame(MessageType.ANSWER));
      }
    } while (type != MessageType.REPLY);
    reply.number();
    if (reply.choice(Reply.Verdict.values()) != Reply.Verdict.OK) {
      throw new IOException(reply.text());
    }
  }

  private void feed(byte[] frame) throws Malformed {
    session.feed(frame, frame.length);
  }

  @Override
  public boolean isService() {
    return false;
  }

  @Override
  public Site load(ConfigSource source, boolean client) throws ConfigException {
    return loader.load(source);
  }

  @Override
  public void send(byte[] frame) {
    received.add(frame);
  }

  @Override
  public void close() {
    received.add(new byte[0]);
  }
}
