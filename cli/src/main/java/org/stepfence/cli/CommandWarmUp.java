package org.stepfence.cli;

import java.io.IOException;
import java.io.Writer;
import java.util.List;
import org.stepfence.cli.warmup.WarmUp;

/** Runs commands that only read, so that make-cds learns which classes they load. */
public final class CommandWarmUp {
  private CommandWarmUp() {}

  /** It prints nothing, and a command that fails has still loaded most of its classes. */
  public static void main(String[] arguments) throws IOException, ClassNotFoundException {
    CommandContext context = new CommandContext();
    for (String command :
        List.of("status", "status --json", "metrics", "report --since 1d --records /dev/null")) {
      var unusedExit =
          new Main(context, new Output(Writer.nullWriter(), Writer.nullWriter()))
              .run(command.split(" ", -1));
    }
    var unusedName = context.accounts().userName(0);
    WarmUp.loadClasses("org/stepfence/(?!processor/).*");
  }
}
