package org.stepfence.bridge.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.stepfence.bridge.wire.MessageType.LARGEST_MESSAGE;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LargeMessagesTest {
  private final Selector selector = Selector.open();
  private final LargeMessages messages = new LargeMessages();

  LargeMessagesTest() throws IOException {}

  @AfterEach
  void closeTheSockets() throws IOException {
    for (SelectionKey key : selector.keys()) {
      key.channel().close();
    }
    selector.close();
  }

  private SelectionKey begin(int length) throws IOException {
    SelectionKey key =
        SocketChannel.open(StandardProtocolFamily.UNIX)
            .configureBlocking(false)
            .register(selector, SelectionKey.OP_READ);
    messages.expect(key, length);
    return key;
  }

  private static boolean isRead(SelectionKey key) {
    return key.interestOps() == SelectionKey.OP_READ;
  }

  @Test
  void largeOnesWaitForRoomInOrderAndSmallOnesNever() throws IOException {
    SelectionKey first = begin(LARGEST_MESSAGE);
    SelectionKey second = begin(LARGEST_MESSAGE);
    SelectionKey third = begin(LARGEST_MESSAGE);
    SelectionKey fourth = begin(LargeMessages.SMALL + 1);
    messages.expect(first, LARGEST_MESSAGE);

    assertThat(isRead(begin(LargeMessages.SMALL))).isTrue();
    assertThat(new SelectionKey[] {first, second, third, fourth})
        .extracting(LargeMessagesTest::isRead)
        .containsExactly(true, true, false, false);

    messages.expect(first, 0);
    messages.expect(second, LARGEST_MESSAGE - 1);

    assertThat(new SelectionKey[] {first, second, third, fourth})
        .extracting(LargeMessagesTest::isRead)
        .containsExactly(true, false, true, true);
  }
}
