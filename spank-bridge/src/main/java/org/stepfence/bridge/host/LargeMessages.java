package org.stepfence.bridge.host;

import java.nio.channels.SelectionKey;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.stepfence.bridge.wire.MessageType;

/**
 * Bounds the memory that half-read messages take, as when hundreds of steps with large environments
 * connect at once. A large message that finds no room waits in its socket. For one thread.
 */
final class LargeMessages {
  /** Up to this length a message never waits, so a user's large ones hold up no usual launch. */
  static final int SMALL = 128 << 10;

  private final Map<SelectionKey, Integer> reading = new HashMap<>();
  private final Map<SelectionKey, Integer> waiting = new LinkedHashMap<>();
  private int room = 2 * MessageType.LARGEST_MESSAGE;

  /** After each read, with the length of that socket's unfinished message, or 0. */
  void expect(SelectionKey socket, int length) {
    int held = reading.getOrDefault(socket, 0);
    if (length == held || (held == 0 && length <= SMALL)) {
      return;
    }
    reading.remove(socket);
    room += held;
    if (length > SMALL) {
      waiting.put(socket.interestOps(0), length);
    }
    admit();
  }

  private void admit() {
    Iterator<Map.Entry<SelectionKey, Integer>> inOrder = waiting.entrySet().iterator();
    while (inOrder.hasNext()) {
      Map.Entry<SelectionKey, Integer> next = inOrder.next();
      if (next.getValue() > room) {
        return;
      }
      room -= next.getValue();
      reading.put(next.getKey().interestOps(SelectionKey.OP_READ), next.getValue());
      inOrder.remove();
    }
  }
}
