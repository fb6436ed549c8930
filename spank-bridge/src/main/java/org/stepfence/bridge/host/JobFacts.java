package org.stepfence.bridge.host;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.stepfence.api.Bytes;
import org.stepfence.api.Size;
import org.stepfence.bridge.host.RecordFields.Field;
import org.stepfence.spi.Slurm;

/**
 * What the rules need to know of a job, by the smallest answers of the controller. The whole record
 * comes last: it describes each of the job's nodes, and each of them would fetch it.
 */
record JobFacts(Function<Question, List<Bytes>> ask) {
  /** Without the threads that {@code --threads-per-core} idles. */
  private record Usable(long here, long all) {}

  Slurm.Cpus cpus() {
    Optional<Slurm.Cpus> counted = cpusBy(record(Question.BRIEF_JOB_RECORD));
    if (counted.isPresent()) {
      return counted.get();
    }
    RecordFields whole = record(Question.JOB_RECORD);
    return new Slurm.Cpus(
        whole.whole().cpusOnNode(), (int) whole.number(Field.CPUS_OF_ALL_COMPONENTS));
  }

  /** Empty for a heterogeneous job, whose brief record has no total, and for one that is ending. */
  private Optional<Slurm.Cpus> cpusBy(RecordFields brief) {
    int total = (int) brief.number(Field.CPUS_OF_ALL_COMPONENTS);
    if (total == 0) {
      return Optional.empty();
    }
    int own = (int) brief.number(Field.CPUS);
    String nodes = brief.text(Field.NODES);
    if (!nodes.isEmpty() && !nodes.contains(",") && !nodes.contains("[")) {
      return Optional.of(new Slurm.Cpus(own, total));
    }
    return usable().map(cpus -> new Slurm.Cpus((int) (cpus.here() * own / cpus.all()), total));
  }

  Optional<Size> requestedMemory() {
    RecordFields brief = record(Question.BRIEF_JOB_RECORD);
    // Slurm clears the other two when the memory per GPU is what counts.
    double mebibytes = brief.number(Field.MEMORY_PER_NODE);
    double perCpu = brief.number(Field.MEMORY_PER_CPU);
    double perGpu =
        sum("(?:^|[,;])(?:gres[:/])?gpu[:=]([0-9]+)", brief.text(Field.MEMORY_PER_TRES));
    if (mebibytes == 0 && perCpu > 0) {
      Optional<Usable> usable = usable();
      mebibytes =
          perCpu
              * (usable.isPresent()
                  ? usable.get().here()
                  : record(Question.JOB_RECORD).number(Field.USABLE_CPUS_HERE));
    } else if (mebibytes == 0 && perGpu > 0) {
      mebibytes = perGpu * record(Question.JOB_RECORD).gpus();
    }
    return mebibytes == 0
        ? Optional.empty()
        : Optional.of(new Size((long) Math.min(Size.LARGEST, mebibytes * (1 << 20))));
  }

  /** Empty also for a job that is ending, of which only the whole record still tells. */
  private Optional<Usable> usable() {
    List<Bytes> counts = ask.apply(Question.USABLE_CPUS);
    long here = counts.isEmpty() ? 0 : Long.parseLong(counts.get(0).toString());
    return here == 0
        ? Optional.empty()
        : Optional.of(new Usable(here, Long.parseLong(counts.get(1).toString())));
  }

  private RecordFields record(Question question) {
    return new RecordFields(ask.apply(question));
  }

  private static double sum(String numberPattern, String text) {
    double sum = 0;
    if (!text.isEmpty()) {
      for (Matcher found = Pattern.compile(numberPattern).matcher(text); found.find(); ) {
        sum += Double.parseDouble(found.group(1));
      }
    }
    return sum;
  }
}
