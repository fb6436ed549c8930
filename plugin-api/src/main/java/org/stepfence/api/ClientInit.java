package org.stepfence.api;

import java.util.List;

/** A hook in srun, sbatch or salloc, before options are read. */
public interface ClientInit extends Hook, WithOutput {
  /** SPANK's context. */
  enum Context {
    /** srun. */
    LOCAL,
    /** sbatch, salloc or scrontab. */
    ALLOCATOR
  }

  /** Which kind of command this is. */
  Context context();

  /** The uid that runs the command. */
  long uid();

  /** The primary gid that runs the command. */
  long gid();

  /**
   * The command's own environment, which the job inherits unless {@code --export} says otherwise.
   */
  Environment environment();

  /**
   * The variables for the prolog and epilog, which see each name with the prefix {@code SPANK_}.
   */
  Environment jobControlEnvironment();

  /** Which command this is. */
  Command command();

  /** The command's own name and all its arguments, as the user gave them. */
  List<Bytes> commandLine();
}
