package org.stepfence.bridge.host;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Refusal;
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
    BATCH_HOST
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
        (int) number(Field.CPUS));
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

  @SuppressWarnings("EnumOrdinal") // The enum is the order.
  private Optional<String> optional(Field field) {
    return Questions.named(strings.get(field.ordinal()));
  }
}
