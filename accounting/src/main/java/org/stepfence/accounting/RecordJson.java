package org.stepfence.accounting;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.stepfence.spi.Text;

/** A record's line: JSON in ASCII, with the format's version and the record's type. */
public final class RecordJson {
  public static final int VERSION = 1;
  static final Gson GSON =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .disableHtmlEscaping()
          .create();

  private record Header(int version, String type) {}

  private RecordJson() {}

  public static String encode(Entry entry) {
    return encode(entry instanceof KillRecord ? "kill" : "step", entry);
  }

  static String encode(String type, Object fields) {
    return Text.asciiJson(start(type) + GSON.toJson(fields).substring(1));
  }

  private static String start(String type) {
    return "{\"version\":" + VERSION + ",\"type\":\"" + type + "\",";
  }

  /** Empty if the line is damaged, or of a later version. */
  static Optional<Entry> decode(String line) {
    try {
      Header header =
          line.startsWith(start("step"))
              ? new Header(VERSION, "step")
              : GSON.fromJson(line, Header.class);
      if (header.version() != VERSION) {
        return Optional.empty();
      }
      Entry entry =
          header.type().equals("kill")
              ? GSON.fromJson(line, KillRecord.class)
              : GSON.fromJson(line, StepRecord.class);
      require(
          entry.node(),
          entry.step(),
          entry instanceof StepRecord step ? step.timelineBytes() : entry.lines());
      return Optional.of(entry);
    } catch (RuntimeException e) {
      return Optional.empty();
    }
  }

  /** Any record of ours, for {@link #decodeAs} in another JVM. */
  public static String toJson(Object document) {
    return Text.asciiJson(GSON.toJson(document));
  }

  /** Reads those fields that the type has. Throws if the line is damaged. */
  public static <T> T decodeAs(Class<T> type, String line) {
    return GSON.fromJson(line, type);
  }

  /** Gson leaves a missing component null. */
  static void require(Object... components) {
    for (Object component : components) {
      Objects.requireNonNull(component);
    }
  }

  /**
   * Whether the line is a record of this user's. Its first uid is its own, since a quote within
   * text is escaped.
   */
  public static boolean isOf(long uid, String line) {
    int at = line.indexOf(",\"uid\":");
    return at >= 0 && line.startsWith(",\"uid\":" + uid + ",", at);
  }

  /**
   * The line without what only the admin may see: other jobs, and the places of rules. Empty if it
   * is damaged.
   */
  public static Optional<String> forUsers(String line) {
    if (!line.contains(" at ") && !line.contains("\"holders\"")) {
      return Optional.of(line);
    }
    try {
      JsonElement json = JsonParser.parseString(line);
      redact(json);
      return Optional.of(Text.asciiJson(GSON.toJson(json)));
    } catch (RuntimeException e) {
      return Optional.empty();
    }
  }

  private static void redact(JsonElement json) {
    if (json instanceof JsonArray array) {
      array.forEach(RecordJson::redact);
    } else if (json instanceof JsonObject object) {
      for (Map.Entry<String, JsonElement> field : object.entrySet()) {
        switch (field.getKey()) {
          case "holders" -> field.setValue(new JsonArray());
          case "origin" ->
              field.setValue(GSON.toJsonTree(LimitRecord.forUsers(field.getValue().getAsString())));
          default -> redact(field.getValue());
        }
      }
    }
  }
}
