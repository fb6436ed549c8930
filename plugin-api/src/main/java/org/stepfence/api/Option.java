package org.stepfence.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Declares an option of srun, sbatch and salloc, on a component of a record nested in the plugin.
 * Hooks read the record with {@link WithOptions#options}.
 *
 * <pre>{@code
 * public record Options(
 *     @Option(name = "renice", label = "N", help = "Nice value", min = -20, max = 19)
 *         Optional<Integer> renice) {}
 * }</pre>
 *
 * <p>The component is a {@code boolean} (a flag, with no value) or an {@code Optional} of: {@code
 * Boolean} ({@code --name[=yes|no]}), {@code Integer}, {@code Long}, {@code Double}, {@code
 * String}, {@link Bytes}, {@link Size}, {@code Duration} (as for {@code --time}, or as in {@code
 * 30s} and {@code 1h30m}), an enum (its constants in lower case, with hyphens), a {@code List} of
 * numbers, sizes, durations or strings (with commas), or a {@link WordOr} of one of these. Values
 * are checked at submission and again on the node.
 */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.RECORD_COMPONENT)
public @interface Option {
  /** The name, without the leading dashes; not one of Slurm's own. */
  String name();

  /** The text in {@code --help}. */
  String help();

  /** Other texts for the {@code --help} of some commands. */
  Help[] helpIn() default {};

  /**
   * The commands that take the option; the others reject it as unknown. Given to sbatch or salloc,
   * it reaches the job's prolog, epilog and steps even if srun does not take it. A user can set any
   * option through the environment, so this keeps none out.
   */
  Command[] commands() default {Command.SRUN, Command.SBATCH, Command.SALLOC, Command.SCRONTAB};

  /** What {@code --help} calls the value; by default, after its type. */
  String label() default "";

  /** The least number, size in bytes, or duration in seconds. */
  long min() default Long.MIN_VALUE;

  /** The greatest number, size in bytes, or duration in seconds. */
  long max() default Long.MAX_VALUE;

  /** For a {@link WordOr}, the words that may stand in place of a value. */
  String[] words() default {};

  /**
   * A regular expression that a whole {@code String}, or each one in a list, must match. Case is
   * ignored. It is checked at submission with no JVM, so write only what POSIX's extended regular
   * expressions and Java's have in common, and no comma.
   */
  String pattern() default "";

  /**
   * Ends the message for a value that misses the {@link #pattern}: {@code "a date"} gives "write a
   * date".
   */
  String expected() default "";

  /** One command's own text for an option. */
  @Documented
  @Retention(RetentionPolicy.CLASS)
  @Target({})
  @interface Help {
    /** One of the option's {@link Option#commands}. */
    Command command();

    /** The text in that command's {@code --help}. */
    String text();
  }
}
