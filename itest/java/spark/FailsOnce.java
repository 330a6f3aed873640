import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * In cluster mode, throws at once in its first attempt. Otherwise it keeps a SparkContext until the
 * file in its argument exists.
 */
public final class FailsOnce {
  private FailsOnce() {}

  public static void main(String[] args) throws Exception {
    String container = System.getenv("CONTAINER_ID");
    if (container != null && container.endsWith("_01_000001")) {
      throw new IllegalStateException("the first attempt's own fault");
    }
    try (JavaSparkContext spark = new JavaSparkContext()) {
      while (!Files.exists(Paths.get(args[0])) && !spark.sc().isStopped()) {
        Thread.sleep(100);
      }
    }
  }
}
