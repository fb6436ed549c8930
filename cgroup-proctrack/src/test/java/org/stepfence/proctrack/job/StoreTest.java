package org.stepfence.proctrack.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.proctrack.config.Lines;

/** The service's memory and the files must tell the same story. */
class StoreTest {
  private Store service;
  private Store other;

  @BeforeEach
  void twoProcesses(@TempDir Path folder) {
    service = new Store(folder.resolve("run"), folder.resolve("records"));
    service.holdInMemory();
    other = Stores.ofAnotherProcess(service);
  }

  private static Job start(Store store, long id) {
    Job job = store.job("node1", id);
    job.save(
        new JobState(
            1500,
            Instant.EPOCH,
            Lines.rules("MaxProcesses=50").forNode("node1"),
            Optional.empty()));
    return job;
  }

  @Test
  void theServiceRereadsNothingWhileNoOtherProcessWrites() throws IOException {
    Job job = start(service, 1);
    long version = service.version();
    Files.delete(job.file("job"));

    assertThat(job.state()).isPresent();
    assertThat(other.job("node1", 1).state()).isEmpty();
    assertThat(service.version()).isEqualTo(version);
  }

  @Test
  void eachSeesEveryChangeOfTheOthers() {
    Random random = new Random(1);
    Map<Long, Set<Job.Mark>> expected = new TreeMap<>();
    for (int turn = 0; turn < 500; turn++) {
      Store writer = random.nextBoolean() ? service : other;
      long id = 1L + random.nextInt(3);
      Job.Mark mark =
          List.of(Job.Mark.WARNED, Job.Mark.HAD_KILL, Job.Mark.OVER).get(random.nextInt(3));
      if (!expected.containsKey(id)) {
        start(writer, id);
        expected.put(id, new HashSet<>());
      } else if (random.nextInt(4) == 0) {
        writer.job("node1", id).remove();
        expected.remove(id);
      } else {
        assertThat(writer.job("node1", id).mark(mark)).isEqualTo(expected.get(id).add(mark));
      }

      Map<Long, Set<Job.Mark>> seen = new TreeMap<>();
      for (Job job : (random.nextBoolean() ? service : other).jobs()) {
        seen.put(
            job.id(), Stream.of(Job.Mark.values()).filter(job::has).collect(Collectors.toSet()));
      }
      assertThat(seen).as("turn %d", turn).isEqualTo(expected);
    }
  }

  @Test
  void aLateMarkDoesNotBringBackAJobThatWasCleared() {
    Job job = start(service, 1);
    other.job("node1", 1).remove();

    job.mark(Job.Mark.WARNED);

    assertThat(other.jobs()).isEmpty();
  }

  @Test
  void countersAddUpAcrossProcesses() {
    for (Store store : List.of(service, other, service)) {
      store.count(Map.of("steps", 2L));
    }

    assertThat(service.counters()).isEqualTo(other.counters()).containsEntry("steps", 6L);
  }
}
