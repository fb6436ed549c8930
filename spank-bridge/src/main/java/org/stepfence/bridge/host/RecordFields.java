package org.stepfence.bridge.host;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.stepfence.api.Bytes;
import org.stepfence.api.Gres;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.bridge.dispatch.ControllerRecord;
import org.stepfence.spi.Slurm;

/** The strings of a job's record, in the order in which the shim sends them. */
record RecordFields(List<Bytes> strings) {
  private enum Field {
    PARTITION,
    ACCOUNT,
    QOS,
    CPUS_HERE,
    CPUS,
    CPUS_OF_ALL_COMPONENTS,
    NAME,
    LEADER,
    BATCH_HOST,
    MEMORY_PER_NODE,
    MEMORY_PER_CPU,
    MEMORY_PER_TRES,
    USABLE_CPUS_HERE,
    GRES_HERE,
    JOB_NAME,
    WORKING_DIRECTORY,
    MINUTES,
    NODES,
    COMMENT
  }

  /** Asks for the whole record only if the request is for each CPU or GPU. */
  static Optional<Size> requestedMemory(Function<Question, List<Bytes>> ask) {
    RecordFields brief = new RecordFields(ask.apply(Question.BRIEF_JOB_RECORD));
    if (!brief.has(Field.GRES_HERE)) {
      return Optional.empty();
    }
    // Slurm clears the other two when the memory per GPU is what counts.
    double mebibytes = brief.number(Field.MEMORY_PER_NODE);
    long perCpu = brief.number(Field.MEMORY_PER_CPU);
    double perGpu =
        sum("(?:^|[,;])(?:gres[:/])?gpu[:=]([0-9]+)", brief.text(Field.MEMORY_PER_TRES));
    if (mebibytes == 0 && (perCpu > 0 || perGpu > 0)) {
      RecordFields whole = new RecordFields(ask.apply(Question.JOB_RECORD));
      mebibytes =
          perCpu > 0
              ? (double) perCpu * whole.number(Field.USABLE_CPUS_HERE)
              : perGpu * whole.gpus();
    }
    return mebibytes == 0
        ? Optional.empty()
        : Optional.of(new Size((long) Math.min(Size.LARGEST, mebibytes * (1 << 20))));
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

  JobRecord whole() {
    if (number(Field.CPUS_HERE) == 0) {
      throw new Refusal("cannot count the job's CPUs: the controller lists none on this node");
    }
    return new ControllerRecord(
        text(Field.PARTITION),
        optional(Field.ACCOUNT),
        optional(Field.QOS),
        (int) number(Field.CPUS_HERE),
        (int) number(Field.CPUS),
        has(Field.COMMENT) ? Optional.of(details()) : Optional.empty());
  }

  private ControllerRecord.Details details() {
    long minutes = number(Field.MINUTES);
    return new ControllerRecord.Details(
        text(Field.JOB_NAME),
        bytes(Field.WORKING_DIRECTORY),
        minutes == 0 ? Optional.empty() : Optional.of(Duration.ofMinutes(minutes)),
        gres(),
        text(Field.NODES),
        optional(Field.COMMENT));
  }

  private long gpus() {
    long gpus = 0;
    for (Gres gres : gres()) {
      gpus += gres.name().equals("gpu") ? gres.count() : 0;
    }
    return gpus;
  }

  private List<Gres> gres() {
    return GresText.parse(text(Field.GRES_HERE));
  }

  Slurm.BriefRecord brief() {
    return new Slurm.BriefRecord(
        text(Field.PARTITION),
        optional(Field.ACCOUNT),
        optional(Field.QOS),
        text(Field.NAME),
        number(Field.LEADER),
        optional(Field.BATCH_HOST));
  }

  int cpusOfAllComponents() {
    return (int) number(Field.CPUS_OF_ALL_COMPONENTS);
  }

  private String text(Field field) {
    return optional(field).orElse("");
  }

  private long number(Field field) {
    return Long.parseLong(text(field));
  }

  private Optional<String> optional(Field field) {
    return Questions.named(bytes(field));
  }

  @SuppressWarnings("EnumOrdinal") // The enum is the order.
  private Bytes bytes(Field field) {
    return strings.get(field.ordinal());
  }

  /** An older shim sends fewer. */
  @SuppressWarnings("EnumOrdinal")
  private boolean has(Field field) {
    return field.ordinal() < strings.size();
  }
}
