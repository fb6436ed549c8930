package org.stepfence.proctrack.retry;

import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.stepfence.proctrack.report.MemoryRequest;
import org.stepfence.proctrack.slurm.Requeuer;
import org.stepfence.proctrack.state.StateFile;

/** A job that is to run again with more memory, and how far that has got. Any JVM can carry on. */
final class Order {
  enum Stage {
    ASKED,
    REQUEUED,
    /** It has its size, but may still be kept from starting. */
    RESIZED,
    /** It waits, and is looked at until Slurm starts it. */
    WATCHED,
    /** It is requeued but cannot run, and is to be cancelled. */
    DOOMED
  }

  /** The slurmstepd of the batch step that gave the order, and that works on it while it lives. */
  record Origin(long pid, long startTime) {}

  static final long UNKNOWN = -1;

  final JobOutputs.Output output;
  final Origin origin;
  final Instant since;

  /** In MiB. The job is to get the first that is above what it has. */
  final List<Long> sizes;

  /** The job's id as Slurm shows it. Only for messages. */
  String shown;

  MemoryRequest had;
  Stage stage = Stage.ASKED;
  Instant due;
  boolean mustEnd;

  /** What the output has said of the earlier runs, and of this one's end. */
  List<String> story = List.of();

  String cause = "";

  /** The job's count in the run that gave the order. */
  long restarts = UNKNOWN;

  /** The MiB of a node, or of a task, in that run. */
  long mebibytesBefore;

  /** No size up to this one gives the job more. */
  long tried;

  /** The job's {@code MinMemory} after the resize. */
  long minMemory;

  Duration requeueDelay = Duration.ZERO;

  /** Whether Slurm may have been told to start it later, and until when it certainly was. */
  boolean postponed;

  Instant postponedUntil = Instant.EPOCH;

  /** How often in a row Slurm has said no. */
  long setbacks;

  /** Why the last turn did not get further. */
  String trouble = "";

  Order(
      JobOutputs.Output output,
      String shown,
      Origin origin,
      Instant since,
      MemoryRequest had,
      List<Long> sizes) {
    this.output = output;
    this.shown = shown;
    this.origin = origin;
    this.since = since;
    this.due = since;
    this.had = had;
    this.sizes = sizes;
  }

  Requeuer.OwnedJob job() {
    return output.job();
  }

  Map<String, String> fields() {
    Map<String, Object> values = new LinkedHashMap<>();
    values.put("job", job().id());
    values.put("uid", job().uid());
    values.put("gid", job().gid());
    values.put("groups", words(output.groups()));
    values.put("output", output.uriPath());
    values.put("shown", shown);
    values.put("slurmstepd", origin.pid());
    values.put("slurmstepd_start", origin.startTime());
    values.put("since", since.toEpochMilli());
    values.put("per", had.per());
    values.put("had", had.bytes());
    values.put("sizes", words(sizes));
    values.put("stage", stage);
    values.put("due", due.toEpochMilli());
    values.put("must_end", mustEnd);
    values.put("story", String.join("\t", story));
    values.put("cause", cause);
    values.put("restarts", restarts);
    values.put("before", mebibytesBefore);
    values.put("tried", tried);
    values.put("min_memory", minMemory);
    values.put("requeue_delay", requeueDelay.toSeconds());
    values.put("postponed", postponed);
    values.put("postponed_until", postponedUntil.toEpochMilli());
    values.put("setbacks", setbacks);
    values.put("trouble", trouble);
    Map<String, String> fields = new LinkedHashMap<>();
    values.forEach((key, value) -> fields.put(key, value.toString()));
    return fields;
  }

  static Order parse(Map<String, String> fields) {
    Fields in = new Fields(fields);
    Order order =
        new Order(
            new JobOutputs.Output(
                new Requeuer.OwnedJob(in.number("job"), in.number("uid"), in.number("gid")),
                in.numbers("groups"),
                in.text("output")),
            in.text("shown"),
            new Origin(in.number("slurmstepd"), in.number("slurmstepd_start")),
            in.time("since"),
            new MemoryRequest(in.text("per"), in.number("had")),
            in.numbers("sizes"));
    order.stage = Stage.valueOf(in.text("stage"));
    order.due = in.time("due");
    order.mustEnd = Boolean.parseBoolean(in.text("must_end"));
    order.story = in.list("story", "\t").toList();
    order.cause = in.text("cause");
    order.restarts = in.number("restarts");
    order.mebibytesBefore = in.number("before");
    order.tried = in.number("tried");
    order.minMemory = in.number("min_memory");
    order.requeueDelay = Duration.ofSeconds(in.number("requeue_delay"));
    order.postponed = Boolean.parseBoolean(in.text("postponed"));
    order.postponedUntil = in.time("postponed_until");
    order.setbacks = in.number("setbacks");
    order.trouble = in.text("trouble");
    return order;
  }

  private static String words(List<Long> numbers) {
    return String.join(",", numbers.stream().map(String::valueOf).toList());
  }

  private record Fields(Map<String, String> all) {
    String text(String key) {
      return StateFile.required(all, key);
    }

    long number(String key) {
      return Long.parseLong(text(key));
    }

    Instant time(String key) {
      return Instant.ofEpochMilli(number(key));
    }

    Stream<String> list(String key, String separator) {
      return Stream.of(text(key).split(separator, -1)).filter(item -> !item.isEmpty());
    }

    List<Long> numbers(String key) {
      return list(key, ",").map(Long::valueOf).toList();
    }
  }
}
