package org.stepfence.cli.output;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonSerializer;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Documents as one line of JSON. Their components' names, in snake case, are the public format. */
public final class Json {
  /** Rises only if a field goes or changes its meaning. */
  private static final int VERSION = 1;

  private static final Pattern BEYOND_ASCII = Pattern.compile("[^ -~]+");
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

  /** In ASCII alone, so that no terminal acts on a name in it. */
  public static String line(Record document) {
    String json = "{\"version\":" + VERSION + "," + GSON.toJson(document).substring(1);
    return BEYOND_ASCII
        .matcher(json)
        .replaceAll(
            run ->
                run.group()
                    .chars()
                    .mapToObj(c -> "\\\\u%04x".formatted(c))
                    .collect(Collectors.joining()));
  }
}
