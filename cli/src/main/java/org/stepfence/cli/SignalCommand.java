package org.stepfence.cli;

import java.io.IOException;
import java.util.Locale;
import org.stepfence.proctrack.Node;
import org.stepfence.proctrack.query.AllJobs.Delivery;
import org.stepfence.proctrack.query.Target;
import org.stepfence.spi.Text;

final class SignalCommand extends Subcommand {
  private static final int HIGHEST = 64;

  /** By this machine's numbers. */
  record Signal(String name, int number) {}

  private final Value<Target> target = target(true);
  private final Value<String> signal =
      add(
          parameter("1", "SIGNAL", "A name such as TERM or SIGUSR1, or a number.")
              .arity("1")
              .required(true)
              .build());

  SignalCommand(Main main) {
    super(
        main,
        "Send a signal to every process of a job or step on this machine.",
        "STOP freezes the step's cgroup and CONT thaws it. KILL cannot be outrun by forking. Slurm is not told, so a stopped job's time limit runs on.");
  }

  @Override
  void run() {
    Signal sent = parse(signal.get().orElseThrow());
    Target named = target.get().orElseThrow();
    String action = "signal " + named;
    Delivery delivery;
    try {
      Node node = asRoot(action);
      delivery = node.jobs().signal(named, sent.name(), sent.number(), node.accounting());
    } catch (IOException e) {
      throw Exit.FAILED.cannot(
          action,
          "only the controller can confirm which jobs have that name, and "
              + e.getMessage()
              + "; give the id that 'stepfence status --json' shows");
    }
    if (delivery.steps().isEmpty()) {
      throw noSuch(action);
    }
    print(delivery, delivery.lines());
    if (!delivery.errors().isEmpty()) {
      throw Exit.FAILED.because(delivery.errors().toArray(String[]::new));
    }
  }

  static Signal parse(String text) {
    String word = text.toUpperCase(Locale.ROOT).replaceFirst("^SIG", "");
    int number = word.matches("[0-9]{1,2}") ? Integer.parseInt(word) : 0;
    for (jnr.constants.platform.Signal known : jnr.constants.platform.Signal.values()) {
      if (known.name().startsWith("SIG")
          && known.defined()
          && (known.name().equals("SIG" + word) || known.intValue() == number)) {
        return new Signal(known.name().substring("SIG".length()), known.intValue());
      }
    }
    String mistake =
        word.matches("[0-9]+")
            ? "number; give one from 1 to " + HIGHEST + ", or a name"
            : "name; write one such as TERM, KILL or STOP, as 'kill -l' lists them";
    require(
        number >= 1 && number <= HIGHEST,
        "cannot send " + Text.quoted(text) + ": no signal has that " + mistake);
    return new Signal(word, number);
  }
}
