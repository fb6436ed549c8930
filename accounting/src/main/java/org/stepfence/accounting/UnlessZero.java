package org.stepfence.accounting;

import com.google.gson.TypeAdapter;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonWriter;
import java.io.IOException;

/** Leaves a rare figure out of a record where it is 0, as it is in most. */
final class UnlessZero extends TypeAdapter<Long> {
  @Override
  public void write(JsonWriter out, Long value) throws IOException {
    if (value == 0 && !out.getSerializeNulls()) {
      out.nullValue();
    } else {
      out.value((long) value);
    }
  }

  @Override
  public Long read(JsonReader in) throws IOException {
    return in.nextLong();
  }
}
