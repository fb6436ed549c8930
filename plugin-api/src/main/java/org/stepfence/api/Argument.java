package org.stepfence.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Declares a {@code name=value} argument of the plugin's {@code Plugin=} line, on a component of a
 * record nested in the plugin. Hooks read the record with {@link Hook#arguments}.
 *
 * <p>The component has one of the types that {@link Option} lists, or is a {@code Path}. Unless it
 * is an {@code Optional} or has a default, the admin must give it.
 */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.RECORD_COMPONENT)
public @interface Argument {
  /** The name; by default, the component's. {@code optional} and {@code plugin} are reserved. */
  String name() default "";

  /** What the argument means, for the admin. */
  String help();

  /** The value when none is given, as an admin would write it. */
  String byDefault() default "";

  /** The least number, size in bytes, or duration in seconds. */
  long min() default Long.MIN_VALUE;

  /** The greatest number, size in bytes, or duration in seconds. */
  long max() default Long.MAX_VALUE;

  /** For a {@link WordOr}, the words that may stand in place of a value. */
  String[] words() default {};
}
