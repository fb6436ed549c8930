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
  private static final int VERSION = 1;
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

  /** Throws if the line is damaged, or of a later version. */
  static Entry decode(String line) {
    Header header =
        line.startsWith(start("step")) ? new Header(VERSION, "step") : decodeAs(Header.class, line);
    requireVersion(header.version());
    Entry entry =
        header.type().equals("kill")
            ? decodeAs(KillRecord.class, line)
            : decodeAs(StepRecord.class, line);
    // Gson leaves a missing component null.
    Objects.requireNonNull(entry.node());
    Objects.requireNonNull(entry.step());
    Objects.requireNonNull(entry instanceof StepRecord step ? step.timelineBytes() : entry.lines());
    return entry;
  }

  /** Throws unless this release can read such a record. */
  public static void requireVersion(int version) {
    if (version != VERSION) {
      throw new IllegalArgumentException("a record of version " + version);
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
