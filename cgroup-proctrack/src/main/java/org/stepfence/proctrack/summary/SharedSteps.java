package org.stepfence.proctrack.summary;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.StateFile;

/**
 * How many steps the gatherer's node has shared with each other node. It learns of them from its
 * own launches, so it knows what to wait for even if every message is lost.
 */
record SharedSteps(JobFolder job) {
  private Path file() {
    return job.folder().resolve("shared_steps");
  }

  Map<String, Long> byNode() {
    return StateFile.read(file(), SharedSteps::parse).orElse(Map.of());
  }

  private static Map<String, Long> parse(Map<String, String> fields) {
    Map<String, Long> counts = new LinkedHashMap<>();
    for (Map.Entry<String, String> field : fields.entrySet()) {
      counts.put(field.getKey(), Long.valueOf(field.getValue()));
    }
    return counts;
  }

  /** Call it under the job's lock. */
  void add(List<String> stepNodes) {
    Map<String, Long> counts = new LinkedHashMap<>(byNode());
    for (String node : stepNodes) {
      counts.put(node, counts.getOrDefault(node, 0L) + 1);
    }
    counts.remove(job.node());
    Map<String, String> fields = new LinkedHashMap<>();
    for (Map.Entry<String, Long> count : counts.entrySet()) {
      fields.put(count.getKey(), count.getValue().toString());
    }
    StateFile.write(file(), fields);
  }
}
