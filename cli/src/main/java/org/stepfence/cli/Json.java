package org.stepfence.cli;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonSerializer;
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
              (JsonSerializer<Enum<?>>) (one, type, context) -> context.serialize(Output.word(one)))
          .serializeNulls()
          .disableHtmlEscaping()
          .create();

  private Json() {}

  static String line(Record document) {
    return Text.asciiJson("{\"version\":" + VERSION + "," + GSON.toJson(document).substring(1));
  }
}
