package org.stepfence.accounting;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** Text as gzip in base64, which is short and passes through Slurm unharmed. */
public final class Packed {
  private Packed() {}

  public static String pack(String text) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream zipped = new GZIPOutputStream(bytes)) {
      zipped.write(text.getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }

  /**
   * Reads at most this many bytes. Throws {@link IllegalArgumentException} if the text is damaged.
   */
  public static String unpack(String packed, int mostBytes) {
    try (InputStream text =
        new GZIPInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(packed)))) {
      return new String(text.readNBytes(mostBytes), UTF_8);
    } catch (IOException e) {
      throw new IllegalArgumentException("it is damaged", e);
    }
  }
}
