package org.stepfence.bridge.host;

/** The sending half of a connection. Usable from any thread. */
interface Outlet {
  /** Sends a whole frame. If it cannot, it closes the connection. */
  void send(byte[] frame);

  /** Ends the connection, which the reading side then notices. */
  void close();
}
