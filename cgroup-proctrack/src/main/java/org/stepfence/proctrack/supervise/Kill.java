package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.report.RecordJson;
import org.stepfence.proctrack.report.SharingRecord;
import org.stepfence.proctrack.report.UseRecord;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.StateFile;
import org.stepfence.proctrack.state.Store;

/** What the detectors report: processes of one cgroup were killed for memory. */
sealed interface Kill {
  Path cgroup();

  /** The kernel may have logged fewer reports than it counted kills. */
  record ByKernel(Path cgroup, long count, List<OomReport> reports) implements Kill {}

  /**
   * The node service's kill at a shared limit. It reaches the step as a file in its job's state
   * folder, since another JVM may host the step, and since the service may die before it has told.
   *
   * @param bytes what the process held
   * @param held what all jobs under the limit held, of which {@code use} has the parts
   */
  record ByService(
      Path cgroup,
      long pid,
      String process,
      long bytes,
      Limit limit,
      long held,
      UseRecord use,
      SharingRecord sharing)
      implements Kill {
    private static String prefix(StepId step) {
      return "kill_" + step + "_";
    }

    Path file(JobFolder job, StepId step) {
      return job.folder().resolve(prefix(step) + pid);
    }

    void save(JobFolder job, StepId step) {
      Map<String, String> fields = new LinkedHashMap<>();
      fields.put("cgroup", cgroup.toString());
      fields.put("pid", Long.toString(pid));
      fields.put("process", process);
      fields.put("bytes", Long.toString(bytes));
      fields.put("limit", limit.encode());
      fields.put("held", Long.toString(held));
      fields.put("use", RecordJson.toJson(use));
      fields.put(
          "sharing",
          join(
              sharing.jobBytes(),
              sharing.otherJobs(),
              sharing.otherJobsBytes(),
              sharing.leftBytes()));
      fields.put("chosen_for", String.valueOf(sharing.chosenFor()));
      for (SharingRecord.Holder holder : sharing.holders()) {
        fields.put(
            "holder." + fields.size(),
            join(holder.job(), holder.uid(), holder.bytes(), holder.shareBytes()));
      }
      StateFile.write(file(job, step), fields);
    }

    /** Those that the step has yet to be told. */
    static List<ByService> saved(JobFolder job, StepId step) {
      List<ByService> kills = new ArrayList<>();
      for (String name : Store.names(job.folder())) {
        if (name.startsWith(prefix(step))) {
          StateFile.read(job.folder().resolve(name), ByService::parse).ifPresent(kills::add);
        }
      }
      return kills;
    }

    private static ByService parse(Map<String, String> fields) {
      List<SharingRecord.Holder> holders = new ArrayList<>();
      for (String key : fields.keySet()) {
        if (key.startsWith("holder.")) {
          long[] holder = split(fields, key);
          holders.add(new SharingRecord.Holder(holder[0], holder[1], holder[2], holder[3]));
        }
      }

      long[] sums = split(fields, "sharing");
      return new ByService(
          Path.of(StateFile.required(fields, "cgroup")),
          split(fields, "pid")[0],
          StateFile.required(fields, "process"),
          split(fields, "bytes")[0],
          Limit.decode(StateFile.required(fields, "limit")),
          split(fields, "held")[0],
          RecordJson.decodeAs(UseRecord.class, StateFile.required(fields, "use")),
          new SharingRecord(
              sums[0], (int) sums[1], sums[2], sums[3], fields.get("chosen_for"), holders));
    }

    private static String join(long... numbers) {
      StringJoiner text = new StringJoiner(" ");
      for (long number : numbers) {
        text.add(Long.toString(number));
      }
      return text.toString();
    }

    private static long[] split(Map<String, String> fields, String key) {
      return Stream.of(StateFile.required(fields, key).split(" ", -1))
          .mapToLong(Long::parseLong)
          .toArray();
    }
  }
}
