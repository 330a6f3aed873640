import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.ExecutorAllocationClient;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.resource.ExecutorResourceRequests;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import scala.Tuple2;
import scala.collection.immutable.Map;

/** The commands of {@link Interactive} that meet faults or ask for particular executors. */
final class Jobs {
  private static Future<List<Long>> gatedJob;
  private static JavaRDD<String> cached;
  private static JavaRDD<String> shuffled;

  private Jobs() {}

  static Object obey(JavaSparkContext spark, String command, String argument) throws Exception {
    switch (command) {
      case "total-near":
        return requestTotalNear(spark, argument.split(" "));
      case "describe":
        return describeExecutor(numbers(spark, 1, 1));
      case "describe-large":
        return describeExecutor(withLargeProfile(numbers(spark, 1, 1), argument));
      case "lose-shuffle":
        return loseShuffle(spark, new File(argument));
      case "straggle":
        return straggle(spark);
      case "fail-on":
        String[] executorAndFolder = argument.split(" ", 2);
        return failOn(spark, executorAndFolder[0], new File(executorAndFolder[1]));
      case "start-gated":
        gatedJob = startGated(spark, new File(argument));
        return "started";
      case "gated-result":
        return gatedJob.get();
      case "store":
        cached = numbers(spark, 4, 4).map(number -> executorId()).cache();
        shuffled = numbers(spark, 4, 4).map(number -> executorId()).repartition(2);
        return makersOfStored();
      case "makers":
        return makersOfStored();
      default:
        throw new IllegalArgumentException("unknown command: " + command);
    }
  }

  /** Sets the target, with more tasks that prefer one host than any executors could run. */
  private static boolean requestTotalNear(JavaSparkContext spark, String[] totalAndHost) {
    int tasks = 1000;
    // SparkContext's method of this name loses the number of tasks on the way.
    return ((ExecutorAllocationClient) spark.sc().schedulerBackend()).requestTotalExecutors(
        forDefaultProfile(Integer.valueOf(totalAndHost[0])),
        forDefaultProfile(tasks),
        forDefaultProfile(new Map.Map1<String, Object>(totalAndHost[1], tasks)));
  }

  private static <T> Map<Object, T> forDefaultProfile(T value) {
    return new Map.Map1<>(0, value);
  }

  /** The id, heap option and devices of the executor that runs the task. */
  private static String describeExecutor(JavaRDD<Integer> oneTask) {
    return oneTask.map(number -> {
      String heap = ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
          .filter(option -> option.startsWith("-Xmx"))
          .collect(Collectors.joining());
      return executorId() + " " + heap + " " + TaskContext.get().resourcesJMap().keySet();
    }).collect().get(0);
  }

  private static JavaRDD<Integer> withLargeProfile(JavaRDD<Integer> rdd, String gpuScript) {
    ExecutorResourceRequests executor = new ExecutorResourceRequests()
        .cores(2)
        .memory("640m")
        .memoryOverhead("512m")
        .offHeapMemory("128m")
        .resource("gpu", 1, gpuScript, "");
    TaskResourceRequests task = new TaskResourceRequests().cpus(2).resource("gpu", 1);
    return rdd.withResources(new ResourceProfileBuilder().require(executor).require(task).build());
  }

  /** The first reducer halts its executor. Gives the sums, and whether their stage was a retry. */
  private static String loseShuffle(JavaSparkContext spark, File halted) {
    List<Tuple2<Long, Boolean>> results = sums(spark).map(sum -> {
      if (halted.createNewFile()) {
        Runtime.getRuntime().halt(7);
      }
      return new Tuple2<>(sum, TaskContext.get().stageAttemptNumber() > 0);
    }).collect();
    return results.stream().map(Tuple2::_1).collect(Collectors.toList())
        + " retried=" + results.stream().allMatch(Tuple2::_2);
  }

  /** The first attempt of the first task never ends. Gives the attempt that ended in its place. */
  private static int straggle(JavaSparkContext spark) {
    return numbers(spark, 2, 2).map(number -> {
      int attempt = TaskContext.get().attemptNumber();
      if (number == 1 && attempt == 0) {
        Thread.sleep(Long.MAX_VALUE);
      }
      return attempt;
    }).collect().get(0);
  }

  /** Tasks fail on one executor, and wait on the others until two have. Gives their sum. */
  private static int failOn(JavaSparkContext spark, String executor, File failures) {
    return numbers(spark, 4, 4).map(number -> {
      if (executorId().equals(executor)) {
        new File(failures, number.toString()).createNewFile();
        throw new IllegalStateException("failing on purpose");
      }
      while (failures.list().length < 2) {
        Thread.sleep(100);
      }
      return number;
    }).reduce(Integer::sum);
  }

  /** Each reducer leaves its executor's id in the folder, and waits for the file "open" there. */
  private static Future<List<Long>> startGated(JavaSparkContext spark, File folder) {
    return sums(spark).map(sum -> {
      new File(folder, executorId()).createNewFile();
      while (!new File(folder, "open").exists()) {
        Thread.sleep(100);
      }
      return sum;
    }).collectAsync();
  }

  /** The executors that computed the cached blocks and the shuffle's. A lost one is made anew. */
  private static Object makersOfStored() {
    List<String> makers = new ArrayList<>(cached.collect());
    makers.addAll(shuffled.collect());
    return new TreeSet<>(makers);
  }

  /** The sums of the numbers from 1 to 1000 by their remainder modulo 3, one to a partition. */
  private static JavaRDD<Long> sums(JavaSparkContext spark) {
    return numbers(spark, 1000, 4)
        .mapToPair(number -> new Tuple2<>(number % 3, (long) number))
        .reduceByKey(Long::sum, 3)
        .values();
  }

  static JavaRDD<Integer> numbers(JavaSparkContext spark, int n, int partitions) {
    List<Integer> numbers = IntStream.rangeClosed(1, n).boxed().collect(Collectors.toList());
    return spark.parallelize(numbers, partitions);
  }

  private static String executorId() {
    return SparkEnv.get().executorId();
  }
}
