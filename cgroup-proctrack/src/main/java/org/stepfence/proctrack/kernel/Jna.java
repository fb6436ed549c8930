package org.stepfence.proctrack.kernel;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import java.lang.invoke.MethodHandles;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * Starts our JNA from the installed native library, so that root unpacks no code. JNA takes its
 * settings from system properties alone, and a plugin's own JNA would read the same ones, even at
 * the same moment. So only the thread that starts ours sees them.
 */
final class Jna {
  static {
    OwnSettings settings = new OwnSettings(System.getProperties());
    System.setProperties(settings);
    try {
      // Both read their properties as they are initialized.
      MethodHandles.lookup().ensureInitialized(Native.class);
      MethodHandles.lookup().ensureInitialized(NativeLibrary.class);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("jna.jar is damaged; reinstall stepfence", e);
    } finally {
      settings.starter = null;
    }
  }

  private Jna() {}

  /** The symbols of this process, libc's among them. Call it before any other use of JNA. */
  static NativeLibrary process() {
    return NativeLibrary.getProcess();
  }

  private static final class OwnSettings extends Properties {
    private static final long serialVersionUID = 1;

    transient volatile @Nullable Thread starter = Thread.currentThread();
    private final transient Map<String, String> ours = new HashMap<>();

    OwnSettings(Properties system) {
      putAll(system);
      // JNA would otherwise run ldconfig, and slurmstepd reaps every child of its own.
      ours.put("jna.platform.library.path", "");
      String home = system.getProperty("stepfence.home");
      if (home != null) {
        ours.put("jna.boot.library.path", home + "/native");
        ours.put("jna.nounpack", "true");
        ours.put("jna.nosys", "true");
      }
    }

    @Override
    public @Nullable String getProperty(String key) {
      return Thread.currentThread().equals(starter) && key.startsWith("jna.")
          ? ours.get(key)
          : super.getProperty(key);
    }
  }
}
