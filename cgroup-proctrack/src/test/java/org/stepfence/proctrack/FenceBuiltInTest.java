package org.stepfence.proctrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.stepfence.proctrack.config.Lines;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.ConfigException;

class FenceBuiltInTest {
  @Test
  void theSweeperGetsOnlyRulesThatWerePutInForce(@TempDir Path folder) throws ConfigException {
    FenceBuiltIn builtIn = Ways.OWN_V2.node(folder, "").builtIn;
    BuiltIn.Configured accepted = builtIn.configure(Lines.of("Leftovers=remove"));
    assertThat(builtIn.rulesInForce()).isEmpty();

    accepted.putInForce();
    var unusedAsRejected = builtIn.configure(Lines.of("SwapCap=0"));

    assertThat(builtIn.rulesInForce().orElseThrow().uses(Setting.LEFTOVERS)).hasSize(1);
  }
}
