import java.util.ArrayList;
import java.util.List;

/** Keeps 150 MiB, and makes garbage beside it. */
final class Keeper {
  public static void main(String[] arguments) throws InterruptedException {
    List<byte[]> kept = new ArrayList<>();
    for (int i = 0; i < 3000; i++) {
      byte[] block = new byte[256 << 10];
      if (kept.size() < 600) {
        kept.add(block);
      } else {
        kept.set(i % 60, block);
      }
    }
    Thread.sleep(2000);
    System.out.println(kept.size());
  }
}
