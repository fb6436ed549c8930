package org.stepfence.lab.cases;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.util.List;
import org.stepfence.lab.Cluster;

/** The records file, read as a site's own script would. */
final class Records {
  static final String FILE = "/var/log/stepfence/records.jsonl";

  private Records() {}

  static List<JsonObject> of(Cluster cluster, String job, String type) {
    return cluster.root("grep -F '\"job\":" + job + ",' " + FILE).lines().stream()
        .map(line -> JsonParser.parseString(line).getAsJsonObject())
        .filter(record -> record.get("type").getAsString().equals(type))
        .toList();
  }
}
