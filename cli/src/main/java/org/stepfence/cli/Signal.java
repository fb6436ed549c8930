package org.stepfence.cli;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A signal, by this machine's numbers. */
record Signal(String name, int number) {
  private static final int HIGHEST = 64;

  /** Throws {@link IllegalArgumentException} with the cause and the fix. */
  static Signal parse(String text) {
    String word = text.toUpperCase(Locale.ROOT).replaceFirst("^SIG", "");
    List<Signal> named =
        Stream.of(jnr.constants.platform.Signal.values())
            .filter(signal -> signal.name().startsWith("SIG") && signal.defined())
            .map(signal -> new Signal(signal.name().substring("SIG".length()), signal.intValue()))
            .toList();
    if (word.matches("[0-9]+")) {
      int number = word.length() > 2 ? 0 : Integer.parseInt(word);
      if (number < 1 || number > HIGHEST) {
        throw new IllegalArgumentException(
            "no signal has that number; give one from 1 to " + HIGHEST + ", or a name");
      }
      return named.stream()
          .filter(signal -> signal.number == number)
          .findFirst()
          .orElse(new Signal(word, number));
    }
    return named.stream()
        .filter(signal -> signal.name.equals(word))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "no signal has that name; write one such as TERM, KILL or STOP, as 'kill -l' lists them"));
  }
}
