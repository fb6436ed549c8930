package org.stepfence.bridge.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.stepfence.api.JobSummary;
import org.stepfence.api.MemoryKill;
import org.stepfence.api.MemoryWarning;
import org.stepfence.api.Plugin;
import org.stepfence.api.Stall;
import org.stepfence.spi.StepEvent;

class SpankHookTest {
  @Test
  void everyMethodOfAPluginIsOneHook() {
    assertThat(EnumSet.complementOf(EnumSet.of(SpankHook.TASKS_FORKED)))
        .map(hook -> hook.method)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(Plugin.class.getDeclaredMethods()).map(Method::getName).toList());
  }

  @Test
  void anEventHasEveryFactOfItsHook() {
    Map.of(
            StepEvent.Kill.class, MemoryKill.class,
            StepEvent.Warning.class, MemoryWarning.class,
            StepEvent.Stalled.class, Stall.class,
            StepEvent.Summary.class, JobSummary.class)
        .forEach((event, hook) -> assertThat(signatures(event)).containsAll(signatures(hook)));
  }

  private static List<String> signatures(Class<?> type) {
    return Stream.of(type.getDeclaredMethods())
        .map(method -> method.getGenericReturnType().getTypeName() + " " + method.getName())
        .toList();
  }
}
