package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.stepfence.api.Task;

/** A later step never changes its job, in any order of starts and ends. */
class InterleavingTest {
  @TempDir Path folder;

  private static long jobMem(long job) {
    return 600 * job;
  }

  private static String jobCpus(long job) {
    return (2 * job - 2) + "-" + (2 * job + 1);
  }

  private static FakeStep randomStep(FakeNode node, Random random, int id) {
    long job = 1L + random.nextInt(3);
    FakeStep step = node.step(job, jobMem(job), id, 1L + random.nextInt((int) jobMem(job)));
    step.uid = job == 3 ? 1501 : 1500;
    step.jobCpus = jobCpus(job);
    step.stepCpus = Long.toString(2 * job - 2 + random.nextInt(4));
    step.taskCount = 1 + random.nextInt(3);
    return step;
  }

  private static void assertFenced(FakeNode node, FakeStep step, String context) {
    for (Task task : step.tasks) {
      Path memory = node.kernel.cgroupOf(task.pid(), "memory").getParent();
      Path cpuset = node.kernel.cgroupOf(task.pid(), "cpuset").getParent();
      assertThat(node.limit(memory.getParent()))
          .as("job's limit, " + context)
          .contains(jobMem(step.jobId));
      assertThat(node.limit(memory)).as("step's limit, " + context).contains(step.stepMem);
      assertThat(node.limit(memory.getParent().getParent()))
          .as("user's quota, " + context)
          .contains(4096L);
      assertThat(node.kernel.read(cpuset.getParent().resolve("cpuset.cpus")))
          .as(context)
          .contains(step.jobCpus);
      assertThat(node.kernel.read(cpuset.resolve("cpuset.cpus")))
          .as(context)
          .contains(step.stepCpus);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "OWN_V2"})
  void aJobKeepsItsLimitAndCpusetAndNothingIsLeft(Ways way) {
    for (int seed = 0; seed < 12; seed++) {
      Random random = new Random(seed);
      FakeNode node = way.node(folder.resolve("seed" + seed), "UserMemoryQuota=4G");
      List<FakeStep> running = new ArrayList<>();
      for (int event = 0; event < 30 || !running.isEmpty(); event++) {
        if (event < 30 && (running.isEmpty() || random.nextInt(5) < 3)) {
          running.add(randomStep(node, random, event).start());
        } else {
          FakeStep ending = running.remove(random.nextInt(running.size()));
          long daemon = node.kernel.fork(ending.pid(0));
          ending.end();
          assertThat(node.kernel.isAlive(daemon)).isFalse();
        }
        for (FakeStep step : running) {
          assertFenced(node, step, "seed " + seed + ", event " + event);
        }
      }
      assertThat(node.kernel.folders()).noneMatch(path -> path.toString().contains("uid_"));
      LongStream.rangeClosed(1, 3).forEach(node::epilog);
      assertThat(node.leftovers()).isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"OWN_V1", "OWN_V2"})
  void stepsThatStartAndEndTogetherAreSafe(Ways way) throws Exception {
    FakeNode node = way.node(folder, "UserMemoryQuota=4G");
    List<Callable<Void>> launchers = new ArrayList<>();
    for (int seed = 0; seed < 4; seed++) {
      int thisSeed = seed;
      launchers.add(
          () -> {
            Random random = new Random(thisSeed);
            for (int i = 0; i < 40; i++) {
              FakeStep step = randomStep(node, random, 100 * thisSeed + i).start();
              assertFenced(node, step, "seed " + thisSeed);
              step.end();
            }
            return null;
          });
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    for (Future<Void> launcher : threads.invokeAll(launchers)) {
      launcher.get();
    }
    threads.shutdown();
    assertThat(node.kernel.folders()).noneMatch(path -> path.toString().contains("uid_"));
  }
}
