package org.stepfence.accounting;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** A stream's lines, without empty and overlong ones. BufferedReader would hold any line whole. */
final class BoundedLines {
  private final InputStream in;
  private final int longest;
  private final byte[] bytes = new byte[1 << 16];

  /** It holds at most one byte more than a line may have. */
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();

  /** The same bytes, with one kind of break. Only a string can be searched many bytes at a time. */
  private String text = "";

  private int start;
  private long skipped;

  BoundedLines(InputStream in, int longest) {
    this.in = in;
    this.longest = longest;
  }

  long skipped() {
    return skipped;
  }

  /** Null at the end. */
  @Nullable String next() throws IOException {
    for (boolean hasMore = true; hasMore; ) {
      line.reset();
      int end;
      do {
        hasMore = start < text.length() || fill();
        end = text.indexOf('\n', start);
        int length = (end < 0 ? text.length() : end) - start;
        line.write(bytes, start, Math.min(length, longest + 1 - line.size()));
        start += length + 1;
      } while (end < 0 && hasMore);
      if (line.size() > longest) {
        skipped++;
      } else if (line.size() > 0) {
        return line.toString(UTF_8);
      }
    }
    return null;
  }

  /** False at the end of the stream. */
  private boolean fill() throws IOException {
    int count = in.read(bytes);
    text = new String(bytes, 0, Math.max(0, count), ISO_8859_1);
    text = text.indexOf('\r') < 0 ? text : text.replace('\r', '\n');
    start = 0;
    return count >= 0;
  }
}
