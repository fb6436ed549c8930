package org.stepfence.testkit;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Command;
import org.stepfence.bridge.dispatch.ClientProcess;

/** The srun or sbatch that submits a job. */
record FakeClient(FakeJob job) implements ClientProcess {
  @Override
  public Command command() {
    return job.batch ? Command.SBATCH : Command.SRUN;
  }

  @Override
  public List<Bytes> commandLine() {
    List<Bytes> words = new ArrayList<>(List.of(Bytes.of(job.batch ? "sbatch" : "srun")));
    job.slurmOptions.forEach((name, value) -> words.add(Bytes.of("--" + name + "=" + value)));
    job.options.forEach(option -> words.add(Bytes.of(option)));
    words.addAll(job.argv);
    return List.copyOf(words);
  }

  @Override
  public Optional<Bytes> option(String name) {
    return Optional.ofNullable(job.slurmOptions.get(name)).map(Bytes::of);
  }

  @Override
  public Optional<Bytes> script() {
    return job.script.map(Bytes::of);
  }
}
