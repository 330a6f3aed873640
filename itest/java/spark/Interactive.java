import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.deploy.SparkHadoopUtil;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorAdded;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import scala.Tuple2;

/**
 * A Spark application that obeys one command per line, from standard input or from the named pipe
 * in its argument, and prints "reply N: TEXT" for each. It stops cleanly at the end of its input.
 */
public final class Interactive {
  private static final Set<String> EXECUTORS = new ConcurrentSkipListSet<>();
  private static final Map<String, String> LOSS_REASONS = new ConcurrentHashMap<>();

  /** When a step was last reached, in milliseconds since the epoch. */
  private static final Map<String, Long> TIMES = new ConcurrentHashMap<>();

  private Interactive() {}

  /** Named in spark.extraListeners, so that it sees the first executors too. */
  public static final class Listener extends SparkListener {
    public Listener() {}

    @Override
    public void onExecutorAdded(SparkListenerExecutorAdded event) {
      if (!event.executorId().equals("driver")) {
        EXECUTORS.add(event.executorId());
      }
    }

    @Override
    public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
      LOSS_REASONS.put(event.executorId(), event.reason());
      EXECUTORS.remove(event.executorId());
    }
  }

  public static void main(String[] args) throws Exception {
    SparkConf conf = new SparkConf().set("spark.extraListeners", Listener.class.getName());
    JavaSparkContext spark = new JavaSparkContext(conf);
    TIMES.put("context", System.currentTimeMillis());
    InputStream input = args.length > 0 ? new FileInputStream(args[0]) : System.in;
    BufferedReader lines = new BufferedReader(new InputStreamReader(input, StandardCharsets.UTF_8));
    // The harness numbers the commands, so that a later attempt can go on where this one ends.
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      String[] words = line.split(" ", 3);
      Object reply = obey(spark, words[1], words.length > 2 ? words[2] : "");
      System.out.println("reply " + words[0] + ": " + String.valueOf(reply).replace('\n', ' '));
      if (spark.sc().isStopped()) {
        return;
      }
    }
    spark.stop();
  }

  private static Object obey(JavaSparkContext spark, String command, String argument)
      throws Exception {
    switch (command) {
      case "ping":
        return "pong";
      case "now":
        return System.currentTimeMillis();
      case "time-of":
        return TIMES.get(argument);
      case "conf":
        return spark.getConf().get(argument, "");
      case "ui":
        return spark.sc().uiWebUrl().get();
      case "executors":
        return String.join(",", EXECUTORS);
      case "loss-reason":
        return LOSS_REASONS.getOrDefault(argument, "");
      case "shuffle":
        return sumsByRemainder(spark, Integer.parseInt(argument));
      case "identity":
        return Jobs.numbers(spark, 1, 1).map(number -> identity()).collect().get(0);
      case "hold":
        String[] countAndFile = argument.split(" ", 2);
        holdTasks(spark, Integer.parseInt(countAndFile[0]), countAndFile[1]);
        return "started";
      case "total":
        TIMES.put("total", System.currentTimeMillis());
        return spark.sc().requestTotalExecutors(
            Integer.parseInt(argument), 0, scala.collection.immutable.Map$.MODULE$.empty());
      case "one-on":
        return spark.sc().requestTotalExecutors(
            1, 1, new scala.collection.immutable.Map.Map1<String, Object>(argument, 1));
      case "kill":
        return spark.sc().killExecutor(argument);
      case "stop":
        spark.sc().stop(Integer.parseInt(argument));
        return "stopped";
      case "exit":
        System.exit(Integer.parseInt(argument));
        return "";
      case "throw":
        throw new IllegalStateException(argument);
      default:
        return Jobs.obey(spark, command, argument);
    }
  }

  /** The sums of the numbers from 1 to n, grouped by their remainder modulo 3. */
  private static Object sumsByRemainder(JavaSparkContext spark, int n) {
    return Jobs.numbers(spark, n, 4)
        .mapToPair(number -> new Tuple2<>(number % 3, (long) number))
        .reduceByKey(Long::sum, 3)
        .collect()
        .stream()
        .sorted((a, b) -> a._1() - b._1())
        .map(Tuple2::_2)
        .collect(Collectors.toList());
  }

  /** Who owns what this process creates in HDFS, and the kinds of the tokens that it holds. */
  private static String identity() throws IOException {
    FileSystem files = FileSystem.get(SparkHadoopUtil.get().conf());
    Path folder = new Path(UUID.randomUUID().toString());
    files.mkdirs(folder);
    Set<String> kinds = UserGroupInformation.getCurrentUser().getTokens().stream()
        .map(token -> token.getKind().toString())
        .collect(Collectors.toCollection(TreeSet::new));
    return files.getFileStatus(folder).getOwner() + " " + kinds;
  }

  /** Starts tasks that each keep a core until the file exists. */
  private static void holdTasks(JavaSparkContext spark, int tasks, String file) {
    Jobs.numbers(spark, tasks, tasks).foreachAsync(number -> {
      while (!new File(file).exists()) {
        Thread.sleep(100);
      }
    });
  }
}
