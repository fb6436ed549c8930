package org.stepfence.bridge.host;

import org.jspecify.annotations.Nullable;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.bridge.log.Logs;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.Frames;
import org.stepfence.bridge.wire.HookMessage;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;
import org.stepfence.bridge.wire.Opening;

/** One connection of a shim. The thread that feeds it never runs a hook, so answers get through. */
final class Session {
  private final Host host;
  private final Outlet outlet;
  private final Frames frames = new Frames();
  private boolean greeted;
  private volatile @Nullable Conversation conversation;

  Session(Host host, Outlet outlet) {
    this.host = host;
    this.outlet = outlet;
  }

  /** Both sides start with their version, without waiting for the other's. */
  void greet() {
    outlet.send(new Encoder().number(MessageType.PROTOCOL_VERSION).frame(MessageType.HELLO));
  }

  void feed(byte[] bytes, int count) throws Malformed {
    for (Decoder message : frames.feed(bytes, count)) {
      receive(message);
    }
  }

  private void receive(Decoder in) throws Malformed {
    MessageType type = in.type();
    Conversation opened = conversation;
    if (type == MessageType.HELLO && !greeted) {
      checkVersion(in.number());
      greeted = true;
    } else if (type == MessageType.OPEN && greeted && opened == null) {
      conversation = new Conversation(host, outlet, Opening.read(in));
    } else if (type == MessageType.HOOK && opened != null) {
      opened.enqueue(HookMessage.read(in));
    } else if (type == MessageType.ANSWER && opened != null) {
      opened.shim.questions.receiveAnswer(in);
    } else {
      throw new Malformed(type.name() + " came out of turn");
    }
  }

  private static void checkVersion(long version) throws Malformed {
    if (version != MessageType.PROTOCOL_VERSION) {
      throw new Malformed(
          "spank_stepfence.so speaks protocol "
              + version
              + " and this JVM speaks "
              + MessageType.PROTOCOL_VERSION
              + "; install one release of both, then run 'systemctl restart stepfence'");
    }
  }

  /** The step's log once the shim has said who it is, and until then the console. */
  LogSink log() {
    Conversation opened = conversation;
    return opened == null ? Logs.CONSOLE : opened.shim;
  }

  /** Whether another JVM could take over now without failing a launch or repeating a hook. */
  boolean isAtRest() {
    Conversation opened = conversation;
    return opened != null && opened.isAtRest();
  }

  void closed() {
    Conversation opened = conversation;
    if (opened != null) {
      opened.end();
    }
  }
}
