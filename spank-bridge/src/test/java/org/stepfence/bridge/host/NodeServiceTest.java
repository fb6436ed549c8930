package org.stepfence.bridge.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.ConfigLine;

class NodeServiceTest implements BuiltIn, NodeService.ServiceManager {
  private boolean responsive = true;
  private int pings;

  @Override
  public Configured configure(List<ConfigLine> lines) {
    throw new AssertionError("no config is read here");
  }

  @Override
  public void serve() {}

  @Override
  public boolean isResponsive() {
    return responsive;
  }

  @Override
  public void ready() {}

  @Override
  public void alive() {
    pings++;
  }

  @Test
  void theWatchdogIsFedOnlyWhileTheBuiltInPluginResponds() {
    NodeService service = new NodeService(this, this);
    service.feedWatchdog();
    assertThat(pings).isEqualTo(1);

    responsive = false;
    service.feedWatchdog();
    assertThat(pings).isEqualTo(1);

    responsive = true;
    service.feedWatchdog();
    assertThat(pings).isEqualTo(2);
  }
}
