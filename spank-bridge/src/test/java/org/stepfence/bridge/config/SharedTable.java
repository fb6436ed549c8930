package org.stepfence.bridge.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.stepfence.api.Bytes;

/** The tables of cases that the shim's tests read too. */
public final class SharedTable {
  private static final Pattern HEX_OR_OTHER = Pattern.compile("\\\\x(..)|\\\\.");

  private SharedTable() {}

  /** Each row's fields, unescaped. */
  public static Stream<List<Bytes>> rows(String table) throws IOException {
    return Files.readAllLines(Path.of("../c-shim/test/declarations", table)).stream()
        .filter(line -> !line.startsWith("#"))
        .map(line -> Arrays.stream(line.split("\t", -1)).map(SharedTable::unescape).toList());
  }

  private static Bytes unescape(String field) {
    String latin1 =
        HEX_OR_OTHER
            .matcher(field.equals("-") ? "" : field)
            .replaceAll(
                escape ->
                    Matcher.quoteReplacement(
                        escape.group(1) == null
                            ? escape.group().translateEscapes()
                            : Character.toString(Integer.parseInt(escape.group(1), 16))));
    return Bytes.of(latin1.getBytes(ISO_8859_1));
  }
}
