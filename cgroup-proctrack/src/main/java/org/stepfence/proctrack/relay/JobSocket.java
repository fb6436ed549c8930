package org.stepfence.proctrack.relay;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Refusal;
import org.stepfence.proctrack.job.Job;
import org.stepfence.spi.Slurm;

/**
 * Carries {@link Message.Holding}s between a job's nodes, through slurmd. A node has one for the
 * job while any step of it runs there.
 */
public final class JobSocket {
  /** The shim's words for {@code ENOENT}, in any locale. */
  private static final String NO_FILE = "No such file or directory";

  private record Placeholder() {}

  private final Job job;
  private final String name;
  private final Consumer<Message.Holding> receiver;
  private ForwardSockets.@Nullable Socket socket;

  /** The receiver runs on the thread that reads the sockets, and must not wait. */
  public JobSocket(Job job, long uid, Consumer<Message.Holding> receiver) {
    this.job = job;
    this.name = name(uid);
    this.receiver = receiver;
  }

  private static String name(long uid) {
    return uid + "-total.sock";
  }

  /**
   * For a node that runs a step of the job, and will not answer. Others must not take it for idle.
   */
  public static void neverAnswer(Job job, long uid) {
    job.save(name(uid), new Placeholder());
  }

  /** Whether slurmd could not forward a message only because its socket is missing. */
  public static boolean wasMissing(Refusal failure) {
    return String.valueOf(failure.getMessage()).contains(NO_FILE);
  }

  /**
   * Call it again from time to time, since another JVM's step may have taken the socket with it.
   */
  public synchronized void listen() {
    if (socket != null && job.file(name).toFile().exists()) {
      return;
    }
    if (socket != null) {
      socket.close();
    }
    socket = ForwardSockets.OF_THIS_JVM.open(job.file(name), this::receive);
  }

  private void receive(String text) {
    Message.decode(text)
        .filter(Message.Holding.class::isInstance)
        .map(Message.Holding.class::cast)
        .ifPresent(receiver);
  }

  /**
   * Says whether the job, or a component of it, surely has no step on that node. Otherwise the
   * message may have arrived.
   */
  public boolean findsNobody(Slurm slurm, String node, long jobId, Message.Holding message) {
    try {
      slurm.forward(node, job.store().job(node, jobId).file(name), message.encode());
      return false;
    } catch (Refusal e) {
      return wasMissing(e);
    }
  }

  public synchronized void close() {
    if (socket != null) {
      socket.remove();
    }
  }
}
