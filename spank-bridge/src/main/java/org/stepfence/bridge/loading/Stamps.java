package org.stepfence.bridge.loading;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** What files looked like just before they were read. One stat each tells whether they changed. */
final class Stamps {
  private final Map<Path, Map<String, Object>> stamps = new HashMap<>();

  void add(Path file) {
    stamps.putIfAbsent(file, stamp(file));
  }

  boolean areCurrent() {
    for (Map.Entry<Path, Map<String, Object>> entry : stamps.entrySet()) {
      if (!entry.getValue().equals(stamp(entry.getKey()))) {
        return false;
      }
    }
    return true;
  }

  /** Whether one of the files, as it is now, was changed that recently. */
  boolean changedWithin(Duration time) {
    return stamps.keySet().stream().anyMatch(file -> changedWithin(time, file));
  }

  /** A file server's clock may be ahead of ours as well as behind. */
  static boolean changedWithin(Duration time, Path file) {
    return stamp(file).get("ctime") instanceof FileTime changed
        && Math.abs(System.currentTimeMillis() - changed.toMillis()) < time.toMillis();
  }

  static Map<String, Object> stamp(Path file) {
    try {
      // Unlike the time of modification, ctime also moves with `cp -p`, chmod and chown.
      return Files.readAttributes(file, "unix:dev,ino,size,ctime,mode,uid");
    } catch (IOException e) {
      return Map.of();
    }
  }
}
