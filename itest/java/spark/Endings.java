import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** In attempt N, ends in the way that its Nth argument names. */
public final class Endings {
  private static final List<long[]> HOARD = new ArrayList<>();

  private Endings() {}

  public static void main(String[] args) throws Exception {
    String[] container = System.getenv("CONTAINER_ID").split("_");
    String ending = args[Integer.parseInt(container[container.length - 2]) - 1];
    if (ending.equals("no-context")) {
      return;
    }
    if (!ending.equals("dawdle")) {
      new JavaSparkContext(new SparkConf());
    }
    System.out.println("ending by " + ending);
    switch (ending) {
      case "return":
        // Not a daemon, so it would keep the JVM alive.
        new Thread(Endings::sleep).start();
        return;
      case "throw":
        throw new IllegalStateException("the first error", new ArithmeticException("its cause"));
      case "exit":
        System.exit(3);
        return;
      case "hoard":
        while (true) {
          HOARD.add(new long[1 << 16]);
        }
      default:
        sleep();
    }
  }

  private static void sleep() {
    try {
      Thread.sleep(Long.MAX_VALUE);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
