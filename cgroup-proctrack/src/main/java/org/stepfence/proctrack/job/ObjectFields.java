package org.stepfence.proctrack.job;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import com.google.gson.TypeAdapter;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonWriter;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * Any object as the fields of a state file. A text or a path stands as it is, and all else as JSON.
 */
final class ObjectFields {
  private static final FieldNamingPolicy NAMES = FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES;
  private static final Gson GSON =
      new GsonBuilder()
          .setFieldNamingPolicy(NAMES)
          .serializeNulls()
          .registerTypeHierarchyAdapter(Path.class, asText(Path::toString, Path::of))
          .registerTypeAdapter(
              Instant.class,
              asText(
                  time -> Long.toString(Instant.EPOCH.until(time, ChronoUnit.NANOS)),
                  (String nanos) -> Instant.EPOCH.plusNanos(Long.parseLong(nanos))))
          .registerTypeAdapter(Duration.class, asText(Duration::toString, Duration::parse))
          .create();

  private ObjectFields() {}

  private static <T> TypeAdapter<T> asText(Function<T, String> print, Function<String, T> parse) {
    return new TypeAdapter<>() {
      @Override
      public void write(JsonWriter out, T value) throws IOException {
        out.value(print.apply(value));
      }

      @Override
      public T read(JsonReader in) throws IOException {
        return parse.apply(in.nextString());
      }
    };
  }

  static Map<String, String> of(Object object) {
    Map<String, String> fields = new LinkedHashMap<>();
    GSON.toJsonTree(object)
        .getAsJsonObject()
        .asMap()
        .forEach(
            (name, value) ->
                fields.put(name, value.isJsonPrimitive() ? value.getAsString() : value.toString()));
    return fields;
  }

  /** Throws {@link IllegalArgumentException} if a field is missing or damaged. */
  static <T> T parse(Class<T> type, Map<String, String> fields) {
    JsonObject json = new JsonObject();
    try {
      for (Field field : type.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          String text = StateFile.required(fields, NAMES.translateName(field));
          boolean isText = field.getType() == String.class || field.getType() == Path.class;
          json.add(
              NAMES.translateName(field),
              isText ? new JsonPrimitive(text) : JsonParser.parseString(text));
        }
      }
      return GSON.fromJson(json, type);
    } catch (JsonParseException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }
}
