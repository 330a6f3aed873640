import java.io.File;
import java.util.Arrays;
import java.util.List;
import java.util.Scanner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * Makes its settings in code, and prints what it was given. Its job runs once the file in its first
 * argument exists; the second is the history server. It ends with System.exit(0).
 */
public final class Configured {
  private Configured() {}

  public static void main(String[] args) throws Exception {
    SparkConf conf = new SparkConf()
        .set("spark.executor.memory", "600m")
        .set("spark.executorEnv.MADE_IN", "code")
        .set("spark.authenticate", "true")
        .set("spark.yarn.historyServer.address", args[1])
        .set("spark.dynamicAllocation.enabled", "true")
        .set("spark.dynamicAllocation.minExecutors", "1")
        .set("spark.dynamicAllocation.maxExecutors", "2")
        .set("spark.dynamicAllocation.shuffleTracking.enabled", "true");
    JavaSparkContext spark = new JavaSparkContext(conf);
    System.out.println("arguments " + Arrays.asList(args).subList(2, args.length));
    System.out.println("first " + new Scanner(Configured.class.getResourceAsStream("/which"), "UTF-8").next());
    System.out.println("thread " + Thread.currentThread().getName());
    String pause = "dfs.client.block.write.locateFollowingBlock.initial.delay.ms";
    System.out.println("pause " + spark.hadoopConfiguration().get(pause));
    System.err.println("a line on standard error");
    while (!new File(args[0]).exists()) {
      Thread.sleep(50);
    }
    List<Tuple2<String, Integer>> sums = spark.parallelize(Arrays.asList(1, 2, 3, 4), 4)
        .mapToPair(number -> {
          // Long enough to be a backlog.
          Thread.sleep(1000);
          return new Tuple2<>(System.getenv("MADE_IN"), number);
        })
        .reduceByKey(Integer::sum, 1)
        .collect();
    System.out.println("result " + sums);
    System.exit(0);
  }
}
