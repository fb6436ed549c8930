package org.stepfence.bridge.dispatch;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.api.JobMemory;
import org.stepfence.api.SlurmVersion;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;
import org.stepfence.api.Task;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.loading.SitePlugin;
import org.stepfence.spi.StepHost;

/** One step of two tasks, with the built-in plugin and one of a site. */
abstract class StepCase {
  static final List<Task> TASKS = List.of(new Task(0, 4, 100), new Task(1, 5, 101));

  final RecordingShim shim = new RecordingShim();
  final Scripted builtIn = new Scripted("builtIn", shim.events);
  final Scripted site = new Scripted("site", shim.events);
  StepHost host;

  static Call call() {
    return Call.within(Duration.ofMinutes(5), Map.of());
  }

  StepDispatcher step() {
    return step(new StepId.Numbered(0), false);
  }

  StepDispatcher step(StepId id, boolean optional) {
    Declaration declared = Declaration.of(Scripted.class);
    Site loaded =
        Site.of(
            given -> {
              host = given;
              return builtIn;
            },
            declared,
            List.of(
                SitePlugin.of(
                    Scripted.class, () -> site, optional ? List.of("optional=yes") : List.of())));

    Facts facts = new Facts(new SlurmVersion("22.05.8", 22, 5, 8), "node1", 7, 1000, 1000);
    StepItems items =
        new StepItems(
            id,
            Optional.empty(),
            0,
            1,
            0,
            2,
            2,
            1,
            2,
            99,
            false,
            List.of(),
            JobMemory.ofSlurm(1200),
            Optional.empty(),
            StepMemory.ofSlurm(200),
            Optional.empty(),
            shim::argv);
    return new StepDispatcher(facts, items, loaded, shim, false);
  }

  static Scripted.Script throwing(Exception exception) {
    return hook -> {
      throw exception;
    };
  }
}
