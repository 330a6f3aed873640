import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * The job of the version matrix: a shuffle that loses its first executor. It keeps to what Java 8
 * and every supported Spark have.
 */
public final class Survey {
  private Survey() {}

  public static void main(String[] args) {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      Map<String, Integer> sums =
          spark.parallelize(Arrays.asList(1, 2, 3, 4), 2)
              .mapToPair(number -> new Tuple2<>(javaOfLaterExecutor(), number))
              .reduceByKey(Integer::sum)
              .collectAsMap();
      System.out.println("Spark " + spark.version() + " on " + java() + ": " + new TreeMap<>(sums));
    }
  }

  private static String javaOfLaterExecutor() {
    if (SparkEnv.get().executorId().equals("1")) {
      Runtime.getRuntime().halt(42);
    }
    return java();
  }

  private static String java() {
    return "Java " + System.getProperty("java.specification.version").replaceFirst("^1\\.", "");
  }
}
