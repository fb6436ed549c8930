package org.stepfence.bridge.host;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.Bytes;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.Size;
import org.stepfence.api.SlurmVersion;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;
import org.stepfence.bridge.dispatch.Facts;
import org.stepfence.bridge.dispatch.StepItems;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Malformed;

/**
 * The OPEN message: who calls, and SPANK's items.
 *
 * @param arguments the words after the shim's path in plugstack.conf
 * @param debugs whether Slurm's log takes debug lines
 * @param step present in slurmstepd alone
 */
record Opening(
    Context context,
    List<String> arguments,
    boolean debugs,
    Facts facts,
    Optional<StepItems> step) {
  private static final long LARGEST_U32 = 0xffffffffL;
  private static final long NO_VAL = 0xfffffffeL;

  /** SPANK's contexts, in the order of the protocol's numbers. */
  enum Context {
    LOCAL,
    ALLOCATOR,
    REMOTE,
    SLURMD,
    SCRIPT;

    /** Whether this is srun, sbatch or salloc. */
    boolean isClient() {
      return this == LOCAL || this == ALLOCATOR;
    }
  }

  /** Reads what follows the type. */
  static Opening read(Decoder in, Supplier<List<Bytes>> argv) throws Malformed {
    try {
      Context context = in.choice(Context.values());
      List<String> arguments = new ArrayList<>();
      for (Bytes argument : in.strings()) {
        arguments.add(argument.toString());
      }
      boolean debugs = in.flag();
      SlurmVersion version = new SlurmVersion(in.text(), part(in), part(in), part(in));
      Facts facts = new Facts(version, in.text(), id(in), id(in), id(in));
      Optional<StepItems> step =
          context == Context.REMOTE ? Optional.of(readStep(in, argv)) : Optional.empty();
      in.end();
      return new Opening(context, arguments, debugs, facts, step);
    } catch (IllegalArgumentException e) {
      throw new Malformed("an item is invalid: " + e.getMessage());
    }
  }

  private static int part(Decoder in) throws Malformed {
    return Integer.parseInt(in.text());
  }

  private static long id(Decoder in) throws Malformed {
    return in.numberUpTo(LARGEST_U32);
  }

  private static StepItems readStep(Decoder in, Supplier<List<Bytes>> argv) throws Malformed {
    return new StepItems(
        StepId.ofSlurm(id(in)),
        arrayElement(id(in), id(in)),
        count(in),
        count(in),
        count(in),
        count(in),
        count(in),
        count(in),
        count(in),
        id(in),
        in.flag(),
        in.numbers(),
        JobMemory.ofSlurm(mebibytes(in)),
        jobCores(in.text(), in.text()),
        StepMemory.ofSlurm(mebibytes(in)),
        stepCores(in.text(), in.text()),
        argv);
  }

  private static int count(Decoder in) throws Malformed {
    return (int) id(in);
  }

  /** Where memory is not scheduled a user may ask for any amount, which must not end the link. */
  private static long mebibytes(Decoder in) throws Malformed {
    long mebibytes = in.number();
    long largest = Size.LARGEST >> 20;
    return mebibytes < 0 ? largest : Math.min(mebibytes, largest);
  }

  private static Optional<ArrayElement> arrayElement(long arrayJobId, long taskId) {
    return arrayJobId == 0 || arrayJobId == NO_VAL || taskId == NO_VAL
        ? Optional.empty()
        : Optional.of(new ArrayElement(arrayJobId, taskId));
  }

  private static Optional<JobCores> jobCores(String cores, String cpus) {
    return cpus.isEmpty()
        ? Optional.empty()
        : Optional.of(new JobCores(IdSet.parse(cores), IdSet.parse(cpus)));
  }

  private static Optional<StepCores> stepCores(String cores, String cpus) {
    return cpus.isEmpty()
        ? Optional.empty()
        : Optional.of(new StepCores(IdSet.parse(cores), IdSet.parse(cpus)));
  }
}
