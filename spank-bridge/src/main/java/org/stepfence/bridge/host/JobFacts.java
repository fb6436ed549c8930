package org.stepfence.bridge.host;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Bytes;
import org.stepfence.api.Gres;
import org.stepfence.api.Size;
import org.stepfence.bridge.host.RecordFields.Field;
import org.stepfence.spi.Slurm;

/**
 * What the rules need to know of a job, by the smallest answers of the controller. The whole record
 * comes last: it describes each of the job's nodes, and each of them would fetch it.
 */
record JobFacts(Function<Question, List<Bytes>> ask) {
  private static final String PER_GPU = "(?:^|[,;])(?:gres[:/])?gpu[:=]([0-9]+)";

  /** Without the threads that {@code --threads-per-core} idles. */
  private record Usable(long here, long all) {}

  Slurm.Cpus cpus() {
    RecordFields brief = record(Question.BRIEF_JOB_RECORD);
    int own = (int) brief.number(Field.CPUS);
    int total = (int) brief.number(Field.CPUS_OF_ALL_COMPONENTS);
    String nodes = brief.text(Field.NODES);
    if (total > 0 && !nodes.isEmpty() && !nodes.contains(",") && !nodes.contains("[")) {
      return new Slurm.Cpus(own, total);
    }
    // A heterogeneous job's brief record has no total.
    Usable usable = total > 0 ? usable() : null;
    if (usable != null) {
      return new Slurm.Cpus((int) (usable.here() * own / usable.all()), total);
    }
    RecordFields whole = record(Question.JOB_RECORD);
    return new Slurm.Cpus(
        whole.whole().cpusOnNode(), (int) whole.number(Field.CPUS_OF_ALL_COMPONENTS));
  }

  Optional<Size> requestedMemory() {
    RecordFields brief = record(Question.BRIEF_JOB_RECORD);
    // Slurm clears the other two when the memory per GPU is what counts.
    double mebibytes = brief.number(Field.MEMORY_PER_NODE);
    double perCpu = brief.number(Field.MEMORY_PER_CPU);
    String perTres = brief.text(Field.MEMORY_PER_TRES);
    if (mebibytes == 0 && perCpu > 0) {
      Usable usable = usable();
      mebibytes =
          perCpu
              * (usable != null
                  ? usable.here()
                  : record(Question.JOB_RECORD).number(Field.USABLE_CPUS_HERE));
    } else if (mebibytes == 0 && !perTres.isEmpty()) {
      double perGpu =
          Pattern.compile(PER_GPU)
              .matcher(perTres)
              .results()
              .mapToDouble(found -> Double.parseDouble(found.group(1)))
              .sum();
      for (Gres gres : perGpu > 0 ? record(Question.JOB_RECORD).gres() : List.<Gres>of()) {
        mebibytes += gres.name().equals("gpu") ? perGpu * gres.count() : 0;
      }
    }
    return mebibytes == 0
        ? Optional.empty()
        : Optional.of(new Size((long) Math.min(Size.LARGEST, mebibytes * (1 << 20))));
  }

  /** Null for a job that is ending, of which only the whole record still tells. */
  private @Nullable Usable usable() {
    List<Bytes> counts = ask.apply(Question.USABLE_CPUS);
    long here = counts.isEmpty() ? 0 : Long.parseLong(counts.get(0).toString());
    return here == 0 ? null : new Usable(here, Long.parseLong(counts.get(1).toString()));
  }

  private RecordFields record(Question question) {
    return new RecordFields(ask.apply(question));
  }
}
