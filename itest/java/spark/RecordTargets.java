import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.ExecutorAllocationClient;
import org.apache.spark.ExecutorAllocationManager;
import org.apache.spark.SparkConf;
import org.apache.spark.Success$;
import org.apache.spark.resource.ResourceProfile$;
import org.apache.spark.resource.ResourceProfileManager;
import org.apache.spark.scheduler.*;
import org.apache.spark.scheduler.cluster.ExecutorInfo;
import org.apache.spark.storage.*;
import org.apache.spark.util.ManualClock;
import scala.Option;
import scala.collection.immutable.List$;
import scala.collection.immutable.Map$;

/**
 * Puts Spark's own ExecutorAllocationManager under a load, and prints the load and its decisions.
 *
 * <p>This class plays the task scheduler and the cluster. It owns the manager's clock and calls its
 * listeners directly, so the output is the same on every run.
 *
 * <p>A line of input is one application: {@code TICKS; SETTING=VALUE ...; TICK ORDER; ...}, where a
 * tick is 100 ms and an order is {@code stage TASKS TICKS}, {@code speculate}, {@code cache},
 * {@code uncache}, {@code lose} or {@code room EXECUTORS}. A line of output is that application's
 * events, each {@code TICK WHAT} and ended by a semicolon.
 */
public final class RecordTargets {
  private static final int TICK_MILLIS = 100;
  /** From a request to its executor. */
  private static final int START_TICKS = 7;

  /** A task, or its speculative copy. A stage is known by its place in {@code stages}. */
  private record Task(int stage, int index, int ticks, boolean isCopy) {}

  private record Attempt(Task task, TaskInfo info, int executor, int end) {}

  private final StringBuilder events = new StringBuilder();
  private final ManualClock clock = new ManualClock();
  private final ExecutorAllocationManager manager;
  private final List<SparkListener> listeners;
  private final int slots;

  private final List<StageInfo> stages = new ArrayList<>();
  private final List<Task> waiting = new ArrayList<>();
  private final List<Attempt> running = new ArrayList<>();
  private final Deque<Integer> arrivals = new ArrayDeque<>();
  private final Set<Integer> executors = new TreeSet<>();
  private final Set<Integer> caching = new TreeSet<>();
  private final List<Integer> killed = new ArrayList<>();
  private int tick;
  private int target = -1;
  private int room = Integer.MAX_VALUE;
  private int lastExecutor;
  private String lastLoad = "";

  public static void main(String[] args) throws Exception {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] parts = line.split("; ");
      Map<Integer, List<String[]>> orders = new TreeMap<>();
      for (String order : Arrays.copyOfRange(parts, 2, parts.length)) {
        String[] words = order.split(" ");
        orders.computeIfAbsent(Integer.valueOf(words[0]), tick -> new ArrayList<>()).add(words);
      }
      System.out.println(new RecordTargets(parts[1]).run(Integer.parseInt(parts[0]), orders));
    }
  }

  private RecordTargets(String settings) {
    SparkConf conf = new SparkConf(false).setMaster("yarn");
    conf.set("spark.dynamicAllocation.enabled", "true");
    conf.set("spark.shuffle.service.enabled", "true");
    for (String setting : settings.split(" ")) {
      conf.set(setting.split("=")[0], setting.split("=")[1]);
    }
    slots = conf.getInt("spark.executor.cores", 1);
    ResourceProfile$.MODULE$.clearDefaultProfile();
    LiveListenerBus bus = new LiveListenerBus(conf);
    // The two Scala lines differ in the types of the client's methods.
    ExecutorAllocationClient client = (ExecutorAllocationClient) Proxy.newProxyInstance(
        getClass().getClassLoader(),
        new Class<?>[] {ExecutorAllocationClient.class},
        (proxy, method, arguments) -> serve(method.getName(), arguments));
    manager = new ExecutorAllocationManager(
        client, bus, conf, Option.empty(), clock, new ResourceProfileManager(conf, bus), false);
    listeners = List.of(manager.listener(), manager.executorMonitor());
  }

  private String run(int ticks, Map<Integer, List<String[]>> orders) throws Exception {
    // Starting the manager would start its timer. So its first request is read, not received.
    request(manager.numExecutorsTargetPerResourceProfileId());
    Method schedule =
        manager.getClass().getMethod("org$apache$spark$ExecutorAllocationManager$$schedule");
    for (tick = 1; tick <= ticks; tick++) {
      clock.advance(TICK_MILLIS);
      endTasks();
      orders.getOrDefault(tick, List.of()).forEach(this::obey);
      startExecutors();
      startTasks();
      noteLoad();
      schedule.invoke(manager);
      killed.forEach(this::remove);
      killed.clear();
    }
    return events.toString();
  }

  private Object serve(String method, Object[] arguments) {
    switch (method) {
      case "isExecutorActive":
        return executors.contains(Integer.valueOf((String) arguments[0]));
      case "requestTotalExecutors":
        request((scala.collection.Map<?, ?>) arguments[0]);
        return true;
      case "killExecutors":
        String ids = ((scala.collection.Seq<?>) arguments[0]).mkString(" ");
        note("release " + ids);
        Arrays.stream(ids.split(" ")).map(Integer::valueOf).forEach(killed::add);
        return arguments[0];
      default:
        throw new UnsupportedOperationException(method);
    }
  }

  private void request(scala.collection.Map<?, ?> targets) {
    int total = (Integer) targets.valuesIterator().next();
    if (total != target) {
      target = total;
      note("target " + total);
    }
  }

  private void obey(String[] words) {
    int[] numbers = Arrays.stream(words).skip(2).mapToInt(Integer::parseInt).toArray();
    switch (words[1]) {
      case "stage" -> submit(numbers[0], numbers[1]);
      case "speculate" -> speculate();
      case "cache" ->
          executors.stream().filter(id -> !caching.contains(id)).findFirst().ifPresent(this::cache);
      case "uncache" -> {
        caching.clear();
        listeners.forEach(it -> it.onUnpersistRDD(new SparkListenerUnpersistRDD(0)));
      }
      case "lose" -> idleExecutors().findFirst().ifPresent(id -> {
        note("lose " + id);
        remove(id);
      });
      case "room" -> room = numbers[0];
      default -> throw new IllegalArgumentException(words[1]);
    }
  }

  private void submit(int tasks, int ticks) {
    StageInfo stage = new StageInfo(stages.size(), 0, "", tasks, List$.MODULE$.empty(),
        List$.MODULE$.empty(), "", null, List$.MODULE$.empty(), Option.empty(), 0, false, 0);
    for (int index = 0; index < tasks; index++) {
      waiting.add(new Task(stages.size(), index, ticks + index % 3, false));
    }
    stages.add(stage);
    listeners.forEach(it -> it.onStageSubmitted(new SparkListenerStageSubmitted(stage, null)));
  }

  /** Copies the oldest running task. */
  private void speculate() {
    Task task = running.get(0).task;
    waiting.add(new Task(task.stage, task.index, task.ticks, true));
    listeners.forEach(it -> it.onSpeculativeTaskSubmitted(
        new SparkListenerSpeculativeTaskSubmitted(task.stage, 0, task.index, task.index)));
  }

  private void cache(int executor) {
    caching.add(executor);
    BlockManagerId holder = BlockManagerId.apply("" + executor, "host", 1, Option.empty());
    BlockUpdatedInfo block =
        new BlockUpdatedInfo(holder, new RDDBlockId(0, executor), StorageLevel.MEMORY_ONLY(), 1, 0);
    listeners.forEach(it -> it.onBlockUpdated(new SparkListenerBlockUpdated(block)));
  }

  private void startExecutors() {
    int missing = Math.max(0, Math.min(target, room) - executors.size());
    while (arrivals.size() > missing) {
      arrivals.removeLast();
    }
    while (arrivals.size() < missing) {
      arrivals.add(tick + START_TICKS);
    }
    while (arrivals.removeFirstOccurrence(tick)) {
      executors.add(++lastExecutor);
      note("start " + lastExecutor);
      ExecutorInfo info = new ExecutorInfo("host", slots, Map$.MODULE$.empty());
      listeners.forEach(
          it -> it.onExecutorAdded(new SparkListenerExecutorAdded(0, "" + lastExecutor, info)));
    }
  }

  /** The executor must have no task. */
  private void remove(int executor) {
    executors.remove(executor);
    caching.remove(executor);
    listeners.forEach(
        it -> it.onExecutorRemoved(new SparkListenerExecutorRemoved(0, "" + executor, "")));
  }

  private void startTasks() {
    for (int executor : executors) {
      for (Task task : List.copyOf(waiting)) {
        List<Task> there = tasksOn(executor);
        if (there.size() == slots) {
          break;
        }
        if (there.contains(new Task(task.stage, task.index, task.ticks, false))) {
          continue;
        }
        TaskInfo info = new TaskInfo(
            0, task.index, 0, 0, "" + executor, "host", TaskLocality.ANY(), task.isCopy);
        waiting.remove(task);
        running.add(new Attempt(task, info, executor, tick + task.ticks));
        listeners.forEach(it -> it.onTaskStart(new SparkListenerTaskStart(task.stage, 0, info)));
      }
    }
  }

  private void endTasks() {
    for (Attempt attempt : running.stream().filter(it -> it.end == tick).toList()) {
      int stage = attempt.task.stage;
      running.remove(attempt);
      listeners.forEach(it -> it.onTaskEnd(
          new SparkListenerTaskEnd(stage, 0, "", Success$.MODULE$, attempt.info, null, null)));
      if (waiting.stream().noneMatch(task -> task.stage == stage)
          && running.stream().noneMatch(other -> other.task.stage == stage)) {
        listeners.forEach(
            it -> it.onStageCompleted(new SparkListenerStageCompleted(stages.get(stage))));
      }
    }
  }

  private Stream<Integer> idleExecutors() {
    return executors.stream().filter(id -> tasksOn(id).isEmpty());
  }

  private List<Task> tasksOn(int executor) {
    return running.stream().filter(it -> it.executor == executor).map(Attempt::task).toList();
  }

  /** Pending, running and speculative tasks, then each idle executor and each with cached data. */
  private void noteLoad() {
    long copies = waiting.stream().filter(Task::isCopy).count();
    StringBuilder load = new StringBuilder("load ");
    load.append((waiting.size() - copies) + " " + running.size() + " " + copies);
    idleExecutors().forEach(id -> load.append(" i" + id));
    caching.forEach(id -> load.append(" c" + id));
    if (!lastLoad.contentEquals(load)) {
      lastLoad = load.toString();
      note(lastLoad);
    }
  }

  private void note(String event) {
    events.append(tick + " " + event + ";");
  }
}
