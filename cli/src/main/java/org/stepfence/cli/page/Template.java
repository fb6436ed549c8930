package org.stepfence.cli.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.samskivert.mustache.Mustache;
import java.io.InputStreamReader;
import java.io.Reader;
import java.util.Objects;
import org.stepfence.spi.Text;

/** Fills in the templates beside this class, which escape every value. */
final class Template {
  private Template() {}

  static String fill(String name, Object values) {
    return Mustache.compiler()
        .withLoader(Template::open)
        .withFormatter(value -> Text.printable(String.valueOf(value)))
        .emptyStringIsFalse(true)
        .compile(open(name))
        .execute(values);
  }

  private static Reader open(String name) {
    return new InputStreamReader(
        Objects.requireNonNull(Template.class.getResourceAsStream(name + ".mustache")), UTF_8);
  }
}
