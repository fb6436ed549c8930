package org.stepfence.accounting;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A stream's lines, without empty and overlong ones. BufferedReader would hold any line whole. */
final class BoundedLines {
  private static final int READ_AT_ONCE = 1 << 16;

  private final InputStream in;
  private final int longest;
  private byte[] buffer = new byte[READ_AT_ONCE];

  /** The bytes between these two are read, but not yet handed over. */
  private int start;

  private int end;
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
    boolean overlong = false;
    int searched = 0;
    while (true) {
      int length = breakFrom(start + searched) - start;
      if (length > longest && !overlong) {
        overlong = true;
        skipped++;
      }
      if (start + length == end) {
        if (overlong) {
          start = end;
        }
        searched = end - start;
        if (fill()) {
          continue;
        }
        if (searched == 0) {
          return null;
        }
      }
      int from = start;
      start = Math.min(end, from + length + 1);
      if (length > 0 && !overlong) {
        return new String(buffer, from, length, UTF_8);
      }
      overlong = false;
      searched = 0;
    }
  }

  private int breakFrom(int from) {
    byte[] bytes = buffer;
    for (int at = from, limit = end; at < limit; at++) {
      if (bytes[at] == '\n' || bytes[at] == '\r') {
        return at;
      }
    }
    return end;
  }

  /** False at the end of the stream. */
  private boolean fill() throws IOException {
    if (start > 0) {
      System.arraycopy(buffer, start, buffer, 0, end - start);
      end -= start;
      start = 0;
    }
    if (end == buffer.length) {
      buffer = Arrays.copyOf(buffer, 2 * end);
    }
    int count = in.read(buffer, end, Math.min(READ_AT_ONCE, buffer.length - end));
    end += Math.max(0, count);
    return count >= 0;
  }
}
