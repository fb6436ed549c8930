package org.stepfence.bridge.loading;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.stepfence.api.Bytes;
import org.stepfence.api.Size;
import org.stepfence.api.WordOr;
import org.stepfence.spi.Scalar;

/**
 * The values that an option or argument takes. The shim's option_value.c accepts the same.
 *
 * @param words what may stand in place of a value
 * @param choices an enum's constants, in order
 * @param enumClass its binary name
 */
record ValueType(
    Scalar kind,
    boolean list,
    long min,
    long max,
    List<String> words,
    List<String> choices,
    String enumClass) {
  static final int LONGEST_VALUE = 16_384;

  /**
   * Checks a value. An enum's constant is given as its ordinal, so that no plugin's code runs.
   *
   * @throws IllegalArgumentException with the cause and the fix
   */
  Object parse(Bytes value) {
    if (value.toByteArray().length > LONGEST_VALUE) {
      throw new IllegalArgumentException("too long; a value has at most 16384 bytes");
    }
    if (words.isEmpty()) {
      return several(value);
    }
    int word = indexOf(words, value.toString());
    if (word >= 0) {
      return new WordOr.Word<>(words.get(word));
    }
    try {
      return new WordOr.Value<>(several(value));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          e.getMessage() + "; or write " + String.join(" or ", words), e);
    }
  }

  /** A result of {@link #parse} as the plugin's record wants it. */
  Object resolve(Object parsed, ClassLoader loader) throws ClassNotFoundException {
    if (kind != Scalar.ENUM || parsed instanceof WordOr.Word<?>) {
      return parsed;
    }
    return parsed instanceof WordOr.Value<?> value
        ? new WordOr.Value<>(resolve(value.value(), loader))
        : Class.forName(enumClass, true, loader).getEnumConstants()[(Integer) parsed];
  }

  private Object several(Bytes value) {
    if (!list) {
      return one(value);
    }
    List<Object> items = new ArrayList<>();
    // Latin-1 keeps every byte, so an item that is not UTF-8 still shows as such.
    for (String item : new String(value.toByteArray(), ISO_8859_1).split(",", -1)) {
      if (kind == Scalar.STRING && item.isEmpty()) {
        throw new IllegalArgumentException("an item is empty; write one comma between items");
      }
      items.add(one(Bytes.of(item.getBytes(ISO_8859_1))));
    }
    return List.copyOf(items);
  }

  private Object one(Bytes value) {
    String text = value.toString();
    return switch (kind) {
      case FLAG, BOOLEAN -> text.isEmpty() || choice(List.of("yes", "no"), text) == 0;
      case INT -> Integer.valueOf((int) number(text));
      case LONG -> Long.valueOf(number(text));
      case DOUBLE -> Double.valueOf(decimal(text));
      case SIZE -> size(text);
      case DURATION -> Times.parse(ascii(text), min, max);
      case ENUM -> Integer.valueOf(choice(choices, text));
      case STRING -> matching(utf8(value));
      case BYTES -> value;
      case PATH -> path(utf8(value));
    };
  }

  // A string's first choice is its pattern, and the others are what to write instead.
  private String matching(String text) {
    if (!choices.isEmpty()
        && !Pattern.compile(choices.get(0), Pattern.CASE_INSENSITIVE).matcher(text).matches()) {
      throw new IllegalArgumentException(
          "write " + String.join(",", choices.subList(1, choices.size())));
    }
    return text;
  }

  private long number(String text) {
    try {
      long number = Long.parseLong(ascii(text));
      if (number >= min && number <= max) {
        return number;
      }
    } catch (NumberFormatException e) {
      // The same advice fits.
    }
    throw new IllegalArgumentException("write a whole number from " + min + " to " + max);
  }

  private double decimal(String text) {
    if (text.matches("[+-]?([0-9]++\\.?[0-9]*+|\\.[0-9]++)([eE][+-]?[0-9]++)?")) {
      double number = Double.parseDouble(text);
      if (number >= (double) min && number <= (double) max) {
        return number;
      }
    }
    throw new IllegalArgumentException("write a decimal number from " + min + " to " + max);
  }

  private Size size(String text) {
    Size size = Size.parse(ascii(text));
    if (size.bytes() < min) {
      throw new IllegalArgumentException("too small; write at least " + exactly(min));
    }
    if (size.bytes() > max) {
      throw new IllegalArgumentException("too large; write at most " + exactly(max));
    }
    return size;
  }

  private static String exactly(long bytes) {
    for (int power = 4; power > 0; power--) {
      if (bytes % (1L << (10 * power)) == 0) {
        return Long.toString(bytes >> (10 * power)) + "KMGT".charAt(power - 1);
      }
    }
    return bytes + (bytes == 1 ? " byte" : " bytes");
  }

  private static int choice(List<String> choices, String text) {
    int index = indexOf(choices, text);
    if (index < 0) {
      throw new IllegalArgumentException("no such choice; write " + String.join(" or ", choices));
    }
    return index;
  }

  private static int indexOf(List<String> words, String text) {
    return words.indexOf(ascii(text).toLowerCase(Locale.ROOT));
  }

  /** Java takes other scripts' digits, blanks and cases for ASCII's; the shim does not. */
  private static String ascii(String text) {
    return new String(text.getBytes(US_ASCII), US_ASCII);
  }

  private static String utf8(Bytes value) {
    Optional<String> text = value.text();
    if (text.isEmpty()) {
      throw new IllegalArgumentException("not UTF-8; write it in that encoding");
    }
    return text.get();
  }

  private static Path path(String text) {
    if (!text.startsWith("/")) {
      throw new IllegalArgumentException("not an absolute path; start it with /");
    }
    return Path.of(text);
  }
}
