package org.stepfence.proctrack.relay;

import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.NodeUse;
import org.stepfence.accounting.RecordJson;

/** All that a job's steps say to each other. The ids are those of the step that asks. */
public sealed interface Message {
  /** What a text for the job's output is about. Warnings never crowd out a kill. */
  enum Topic {
    KILL,
    WARNING
  }

  /** What one step needs done for its whole job. */
  sealed interface Request extends Message {}

  /** Print this in the job's output. */
  record Tell(Topic topic, String text) implements Request {}

  /** Kill a step on all its nodes. */
  record KillStep(long job, long step) implements Request {}

  /** End a job as out of memory. */
  record EndJob(long job) implements Request {}

  /** Why a job is to run again. */
  enum Reason {
    /** It was killed at its own limit, and has {@code --fence-retry-mem}. */
    RAN_OUT,
    /** The same, but it was signalled and then failed. */
    SAVED,
    /** It was killed at a shared limit, or to take a loan back. */
    GAVE_WAY
  }

  /**
   * Run a job again. If that is not to be, it {@code mustEnd} or goes on.
   *
   * @param growth for a job that gave way, by how much its request is to be multiplied
   * @param avoid a node on which it is not to run again, or empty
   */
  record Rerun(long job, boolean mustEnd, Reason reason, double growth, String avoid)
      implements Request {}

  /** The job has come near its own limit, and is signalled. */
  record Neared(String cause) implements Request {}

  /**
   * What a job holds on one node, and that node's part of {@code JobMemoryCapTotal}.
   *
   * @param asks whether the receiver is to answer with its own
   */
  record Holding(String node, long job, long bytes, long part, boolean asks) implements Message {
    public long excess() {
      return bytes - part;
    }
  }

  /** The line that told of the kill or stall, ahead of a {@link Rerun}. */
  record Cause(String text) implements Request {}

  /** Another node of the step has sent its {@code --fence-signal}. */
  record SignalStep(String cause) implements Message {}

  /** Send the batch script this signal, whose name is without SIG. */
  record SignalScript(String signal, String cause) implements Message {}

  /** A further node's figures for the report of one srun. */
  record StepFigures(NodeUse use) implements Message {}

  /**
   * What one node has to say of a job so far. Each tally replaces the node's earlier ones, so a
   * lost message costs nothing once another has come.
   *
   * @param sequence rises with each change
   * @param running how many of the job's steps have yet to end there
   * @param shared how many of those that have started there ran on the gatherer's node too
   */
  record Tally(String node, long sequence, long running, long shared, @Nullable NodeUse use)
      implements Message {}

  /** The name of its type, and then its JSON. */
  default String encode() {
    return getClass().getSimpleName() + " " + RecordJson.toJson(this);
  }

  /** Empty if the text is damaged, or of a later release. */
  static Optional<Message> decode(String text) {
    String[] typeAndJson = text.split(" ", 2);
    try {
      return Stream.of(Message.class, Request.class)
          .flatMap(kind -> Stream.of(kind.getPermittedSubclasses()))
          .filter(type -> type.getSimpleName().equals(typeAndJson[0]))
          .findFirst()
          .map(type -> (Message) RecordJson.decodeAs(type, typeAndJson[1]));
    } catch (RuntimeException damaged) {
      return Optional.empty();
    }
  }
}
