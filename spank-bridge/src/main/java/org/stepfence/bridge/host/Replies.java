package org.stepfence.bridge.host;

import java.util.List;
import org.stepfence.api.Scheduler;
import org.stepfence.api.Task;
import org.stepfence.bridge.dispatch.Action;
import org.stepfence.bridge.dispatch.Reply;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.MessageType;
import org.stepfence.spi.Text;

/** Writes the REPLY message. */
final class Replies {
  private static final long UNLIMITED = -1;
  private static final int LONGEST_MESSAGE = 2000;

  enum Code {
    SET,
    UNSET,
    SET_CONTROL,
    UNSET_CONTROL,
    PRIORITY,
    RLIMIT,
    PREPEND_ARGV,
    PRINT,
    OUT_OF_MEMORY,
    TASK_EPILOG_WRITE,
    BIND_MOUNT,
    TMPFS,
    DIRECTORY,
    AFFINITY,
    SCHEDULER,
    OOM_SCORE_ADJ
  }

  enum Stage {
    PRIVILEGED,
    USER
  }

  private Replies() {}

  /** The whole frame. A reply that is too large becomes the job's fault. */
  static byte[] frame(long sequence, Reply reply) {
    Encoder tasks = new Encoder();
    for (Reply.TaskActions task : reply.tasks()) {
      putTask(tasks, task.task(), Stage.PRIVILEGED, task.privileged());
      putTask(tasks, task.task(), Stage.USER, task.asUser());
    }
    String message = reply.message();
    Encoder body =
        new Encoder()
            .number(sequence)
            .choice(reply.verdict())
            .text(message.substring(0, Math.min(message.length(), LONGEST_MESSAGE)))
            .blob(encode(reply.actions()))
            .blob(tasks);
    return body.fits()
        ? body.frame(MessageType.REPLY)
        : frame(
            sequence,
            Reply.jobFault("the plugins' actions for this step pass 16 MiB; tell an admin"));
  }

  private static void putTask(Encoder out, Task task, Stage stage, List<Action> actions) {
    if (!actions.isEmpty() && out.fits()) {
      out.number(task.localId()).choice(stage).blob(encode(actions));
    }
  }

  private static Encoder encode(List<Action> actions) {
    Encoder out = new Encoder();
    for (Action action : actions) {
      put(out, action);
    }
    return out;
  }

  /** Those from {@link Code#DIRECTORY} on start with what the user is told if they fail. */
  private static void put(Encoder out, Action action) {
    if (action instanceof Action.Variable variable) {
      boolean control = variable.scope() == Action.Scope.JOB_CONTROL;
      if (variable.value().isPresent()) {
        out.choice(control ? Code.SET_CONTROL : Code.SET);
        out.bytes(variable.name()).bytes(variable.value().get());
      } else {
        out.choice(control ? Code.UNSET_CONTROL : Code.UNSET).bytes(variable.name());
      }
    } else if (action instanceof Action.Priority priority) {
      out.choice(Code.PRIORITY).number(priority.nice());
    } else if (action instanceof Action.ResourceLimit limit) {
      out.choice(Code.RLIMIT).text(limit.resource().name());
      out.number(limit.soft().orElse(UNLIMITED)).number(limit.hard().orElse(UNLIMITED));
    } else if (action instanceof Action.PrependArgv prepend) {
      out.choice(Code.PREPEND_ARGV).number(prepend.words().size());
      prepend.words().forEach(out::bytes);
    } else if (action instanceof Action.Print print) {
      out.choice(Code.PRINT).text(print.lines());
    } else if (action instanceof Action.TaskEpilogWrite write) {
      out.choice(Code.TASK_EPILOG_WRITE).text(write.file().toString()).text(write.value());
    } else if (action instanceof Action.OutOfMemory) {
      out.choice(Code.OUT_OF_MEMORY);
    } else if (action instanceof Action.BindMount bind) {
      out.choice(Code.BIND_MOUNT).text(bind.source().toString()).text(bind.target().toString());
    } else if (action instanceof Action.Tmpfs tmpfs) {
      out.choice(Code.TMPFS).text("mode=1777,size=" + tmpfs.size().bytes());
      out.text(tmpfs.target().toString());
    } else if (action instanceof Action.Directory directory) {
      String folder = directory.folder().toString();
      out.choice(Code.DIRECTORY);
      out.text(
          "cannot start in " + Text.printable(folder) + "; it must be a folder that you may enter");
      out.text(folder);
    } else if (action instanceof Action.Affinity affinity) {
      out.choice(Code.AFFINITY);
      out.text("cannot bind the task to CPUs " + affinity.cpus() + "; one must be the step's own");
      out.number(affinity.cpus().size());
      affinity.cpus().stream().forEach(out::number);
    } else if (action instanceof Action.Scheduling scheduling) {
      out.choice(Code.SCHEDULER);
      out.text("cannot set SCHED_" + scheduling.policy() + " for a plugin; tell an admin");
      out.number(kernelNumber(scheduling.policy())).number(scheduling.priority());
    } else {
      String score = Integer.toString(((Action.OomScoreAdj) action).score());
      out.choice(Code.OOM_SCORE_ADJ);
      out.text("cannot set the OOM score to " + score + " for a plugin; tell an admin").text(score);
    }
  }

  /** Alike on every architecture. */
  private static int kernelNumber(Scheduler policy) {
    return switch (policy) {
      case OTHER -> 0;
      case FIFO -> 1;
      case RR -> 2;
      case BATCH -> 3;
      case IDLE -> 5;
    };
  }
}
