package org.stepfence.bridge.dispatch;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.stepfence.api.Bytes;
import org.stepfence.api.IdSet;
import org.stepfence.api.Rlimit;
import org.stepfence.api.Scheduler;
import org.stepfence.api.Size;

/** Something that the process which runs a hook carries out. */
public sealed interface Action {
  /** Which environment a variable is in. */
  enum Scope {
    JOB,
    JOB_CONTROL
  }

  /** Sets a variable, or with no value unsets it. */
  record Variable(Scope scope, Bytes name, Optional<Bytes> value) implements Action {}

  /** Sets the nice value. */
  record Priority(int nice) implements Action {}

  /** Sets an rlimit; empty means unlimited. */
  record ResourceLimit(Rlimit resource, OptionalLong soft, OptionalLong hard) implements Action {}

  /** Puts words in front of the command. */
  record PrependArgv(List<Bytes> words) implements Action {}

  /** Mounts one path on another, in the task's own namespace. */
  record BindMount(Path source, Path target) implements Action {}

  /** Mounts a tmpfs there. */
  record Tmpfs(Path target, Size size) implements Action {}

  /** Changes the working folder. */
  record Directory(Path folder) implements Action {}

  /** Binds to CPUs. */
  record Affinity(IdSet cpus) implements Action {}

  /** Sets the scheduling policy. */
  record Scheduling(Scheduler policy, int priority) implements Action {}

  /** Sets {@code oom_score_adj}. */
  record OomScoreAdj(int score) implements Action {}

  /** At a task's exit: Slurm is to see it as out of memory. */
  record OutOfMemory() implements Action {}

  /** Each task's epilog is first to write this value. */
  record TaskEpilogWrite(Path file, String value) implements Action {}

  /** Prints lines that are printable already, each after the prefix. */
  record Print(String lines) implements Action {}
}
