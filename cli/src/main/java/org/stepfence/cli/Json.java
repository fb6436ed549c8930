package org.stepfence.cli;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonSerializer;
import java.util.Locale;
import org.stepfence.spi.Text;

/** Documents as one line of JSON. Their components' names, in snake case, are the public format. */
final class Json {
  /** Rises only if a field goes or changes its meaning. */
  private static final int VERSION = 1;

  private static final Gson GSON =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .registerTypeHierarchyAdapter(
              Enum.class,
              (JsonSerializer<Enum<?>>)
                  (constant, type, context) ->
                      context.serialize(constant.name().toLowerCase(Locale.ROOT)))
          .serializeNulls()
          .disableHtmlEscaping()
          .create();

  private Json() {}

  static String line(Record document) {
    return Text.asciiJson("{\"version\":" + VERSION + "," + GSON.toJson(document).substring(1));
  }
}
