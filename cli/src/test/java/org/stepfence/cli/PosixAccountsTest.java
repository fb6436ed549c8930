package org.stepfence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.stepfence.cli.check.Accounts;

class PosixAccountsTest {
  private final Accounts accounts = new PosixAccounts();

  @Test
  void findsRootEveryWay() {
    assertThat(accounts.uid("root")).contains(0L);
    assertThat(accounts.userName(0)).contains("root");
    assertThat(accounts.gids("root")).contains(0L);
    assertThat(accounts.gid(accounts.groupName(0).orElseThrow())).contains(0L);
  }

  @Test
  void whatDoesNotExistIsEmpty() {
    assertThat(accounts.uid("no-such-user")).isEmpty();
    assertThat(accounts.uid("4294967296")).as("would wrap around to root").isEmpty();
    assertThat(accounts.gid("no-such-group")).isEmpty();
    assertThat(accounts.userName(4_000_000_123L)).isEmpty();
    assertThat(accounts.groupName(4_000_000_123L)).isEmpty();
    assertThat(accounts.gids("no-such-user")).isEmpty();
  }
}
