package org.stepfence.accounting;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BoundedLinesTest {
  private static InputStream stream(String text) {
    return new ByteArrayInputStream(text.getBytes(UTF_8));
  }

  private static List<String> all(BoundedLines lines) throws IOException {
    List<String> found = new ArrayList<>();
    for (String line; (line = lines.next()) != null; ) {
      found.add(line);
    }
    return found;
  }

  @Test
  void givesTheLinesThatAReaderWouldHoweverTheBytesCome() throws IOException {
    Random random = new Random(1);
    List<String> words = List.of("a", "\u00f6", "abcde", "\n", "\r\n", "\r");
    for (int round = 0; round < 2000; round++) {
      StringBuilder text = new StringBuilder();
      random.ints(random.nextInt(30), 0, words.size()).forEach(i -> text.append(words.get(i)));
      byte[] bytes = text.toString().getBytes(UTF_8);
      List<InputStream> pieces = new ArrayList<>();
      for (int at = 0, size; at < bytes.length; at += size) {
        size = 1 + random.nextInt(12);
        pieces.add(new ByteArrayInputStream(bytes, at, size));
      }
      BoundedLines lines =
          new BoundedLines(new SequenceInputStream(Collections.enumeration(pieces)), 7);

      List<String> whole = text.toString().lines().filter(line -> !line.isEmpty()).toList();
      List<String> fit = whole.stream().filter(line -> line.getBytes(UTF_8).length <= 7).toList();
      assertThat(all(lines)).as(text.toString()).isEqualTo(fit);
      assertThat(lines.skipped()).isEqualTo(whole.size() - fit.size());
    }
  }

  @Test
  void keepsTheLongestLineAndSkipsOneThatNoArrayCouldHold() throws IOException {
    String longest = "x".repeat(RecordLines.LONGEST_LINE);
    byte[] mebibyte = new byte[1 << 20];
    List<InputStream> pieces = new ArrayList<>(List.of(stream(longest + "\n")));
    Stream.generate(() -> new ByteArrayInputStream(mebibyte)).limit(2049).forEach(pieces::add);
    pieces.add(stream("\nlast"));
    BoundedLines lines =
        new BoundedLines(
            new SequenceInputStream(Collections.enumeration(pieces)), RecordLines.LONGEST_LINE);

    assertThat(all(lines)).containsExactly(longest, "last");
    assertThat(lines.skipped()).isEqualTo(1);
  }
}
