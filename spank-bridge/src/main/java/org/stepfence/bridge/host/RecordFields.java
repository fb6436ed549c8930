package org.stepfence.bridge.host;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.stepfence.api.Bytes;
import org.stepfence.api.Gres;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Refusal;
import org.stepfence.bridge.dispatch.ControllerRecord;
import org.stepfence.spi.Slurm;

/** The strings of a job's record, in the order in which the shim sends them. */
record RecordFields(List<Bytes> strings) {
  /**
   * As {@code gpu:2(IDX:0-1)}, {@code gpu:a100:2(IDX:0,2)}, {@code nic(CNT:2)} or {@code
   * shard:3(0/8,3/8)}.
   */
  private static final String GRES =
      "([^:(,]+)(?::([^:(,]+))?(?::([0-9]+)\\((?:IDX:([0-9,-]+)|[^)]*)\\)|\\(CNT:([0-9]+)\\))";

  enum Field {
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
    COMMENT,
    ADMIN_COMMENT
  }

  JobRecord whole() {
    if (number(Field.CPUS_HERE) == 0) {
      throw new Refusal("cannot count the job's CPUs: the controller lists none on this node");
    }
    long minutes = number(Field.MINUTES);
    return new ControllerRecord(
        text(Field.PARTITION),
        optional(Field.ACCOUNT),
        optional(Field.QOS),
        (int) number(Field.CPUS_HERE),
        (int) number(Field.CPUS),
        text(Field.JOB_NAME),
        bytes(Field.WORKING_DIRECTORY),
        minutes == 0 ? Optional.empty() : Optional.of(Duration.ofMinutes(minutes)),
        gres(),
        text(Field.NODES),
        optional(Field.COMMENT));
  }

  List<Gres> gres() {
    String text = text(Field.GRES_HERE);
    // Most jobs need not pay for the pattern.
    return text.isEmpty()
        ? List.of()
        : Pattern.compile(GRES).matcher(text).results().map(RecordFields::gresOf).toList();
  }

  private static Gres gresOf(MatchResult one) {
    return new Gres(
        one.group(1),
        Optional.ofNullable(one.group(2)),
        Long.parseLong(one.group(one.group(3) == null ? 5 : 3)),
        IdSet.parse(one.group(4) == null ? "" : one.group(4)));
  }

  Slurm.BriefRecord brief() {
    return new Slurm.BriefRecord(
        text(Field.PARTITION),
        optional(Field.ACCOUNT),
        optional(Field.QOS),
        text(Field.NAME),
        number(Field.LEADER),
        optional(Field.BATCH_HOST),
        number(Field.MEMORY_PER_CPU),
        // A shim of revision 5 does not send it.
        strings.size() < Field.values().length ? "" : text(Field.ADMIN_COMMENT));
  }

  String text(Field field) {
    return optional(field).orElse("");
  }

  long number(Field field) {
    return Long.parseLong(text(field));
  }

  private Optional<String> optional(Field field) {
    return Questions.named(bytes(field));
  }

  @SuppressWarnings("EnumOrdinal") // The enum is the order.
  private Bytes bytes(Field field) {
    return strings.get(field.ordinal());
  }
}
