package org.stepfence.bridge.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.util.EnumSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.stepfence.api.Plugin;

class SpankHookTest {
  @Test
  void everyMethodOfAPluginIsOneHook() {
    assertThat(EnumSet.complementOf(EnumSet.of(SpankHook.TASKS_FORKED)))
        .map(hook -> hook.method)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(Plugin.class.getDeclaredMethods()).map(Method::getName).toList());
  }
}
