package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class DeclarationInShimTest {
  @Test
  void theShimIsCompiledWithThePluginsHooksAndOptions() {
    Path generated = Path.of("target/classes/META-INF/stepfence", FencePlugin.class.getName());
    Path compiledIn = Path.of("../c-shim/src/declarations/built-in.declaration");

    assertThat(compiledIn)
        .as("after a change to FencePlugin, copy %s to %s", generated, compiledIn)
        .hasSameTextualContentAs(generated);
  }
}
