import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import org.apache.spark.SparkConf;
import org.apache.spark.resource.ResourceProfile$;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages.*;
import org.apache.spark.util.ThreadUtils;
import scala.PartialFunction;
import scala.Tuple2;
import scala.reflect.ClassTag$;
import scala.runtime.BoxedUnit;

/**
 * Drivers with no SparkContext, for any number of masters of either kind. They put load on a master
 * and time its answers, in microseconds. Each command but "listen" begins with a driver's port.
 */
public final class LoadDriver implements RpcEndpoint {
  private static final SparkConf CONF = new SparkConf(false);
  private static final Map<String, LoadDriver> BY_PORT = new HashMap<>();
  private static final int TICKS_PER_SECOND = 1000;

  private final RpcEnv env = BareDriver.listen(CONF);
  private volatile RpcEndpointRef master;
  private volatile boolean releasing;
  private CompletableFuture<List<CompletableFuture<Long>>> probes;

  private LoadDriver() {}

  public static void main(String[] args) throws Exception {
    BareDriver.serve(words -> words[0].equals("listen")
        ? listen()
        : BY_PORT.get(words[1]).obey(words[0], Arrays.asList(words).subList(2, words.length)));
  }

  private static String listen() {
    LoadDriver driver = new LoadDriver();
    driver.env.setupEndpoint("YarnScheduler", driver);
    driver.env.setupEndpoint("CoarseGrainedScheduler", driver);
    String port = String.valueOf(driver.env.address().port());
    BY_PORT.put(port, driver);
    return port;
  }

  private Object obey(String command, List<String> words) throws Exception {
    switch (command) {
      case "linked":
        return master != null;
      case "request":
        return ask(request(Integer.parseInt(words.get(0)), words.subList(1, words.size()))).get();
      case "kill":
        return ask(kill(words)).get();
      case "lose":
        return show(words.stream().map(id -> ask(new GetExecutorLossReason(id)))
            .collect(Collectors.toList()));
      case "rest":
        return show(probe(request(Integer.parseInt(words.get(0)), List.of()),
            tick -> tick < TICKS_PER_SECOND));
      case "release":
        return release(words);
      case "disconnect":
        return disconnect(words);
      case "released":
        releasing = false;
        return show(probes.get());
      case "close":
        env.shutdown();
        return "";
      default:
        throw new IllegalArgumentException(command);
    }
  }

  /** Lowers the target to 0 and kills these executors. Probes go on until "released". */
  private long release(List<String> executors) throws Exception {
    Object none = request(0, List.of());
    Object kill = kill(executors);
    ask(none).get();
    releasing = true;
    probes = CompletableFuture.supplyAsync(() -> probe(none, tick -> releasing));
    return ask(kill).get();
  }

  /** Nodes stop released containers within a second, and a driver asks about each executor. */
  private String disconnect(List<String> executors) {
    List<CompletableFuture<Long>> answers = new ArrayList<>();
    onEachTick(tick -> tick < TICKS_PER_SECOND, tick -> {
      while (answers.size() < (tick + 1L) * executors.size() / TICKS_PER_SECOND) {
        answers.add(ask(new GetExecutorLossReason(executors.get(answers.size()))));
      }
    });
    return show(answers);
  }

  /** Does not wait for answers, so that a pause of the master counts for as long as it lasts. */
  private List<CompletableFuture<Long>> probe(Object message, IntPredicate goesOn) {
    List<CompletableFuture<Long>> answers = new ArrayList<>();
    onEachTick(goesOn, tick -> answers.add(ask(message)));
    return answers;
  }

  private static void onEachTick(IntPredicate goesOn, IntConsumer action) {
    long start = System.nanoTime();
    for (int tick = 0; goesOn.test(tick); tick++) {
      long due = start + TimeUnit.SECONDS.toNanos(tick) / TICKS_PER_SECOND;
      LockSupport.parkNanos(due - System.nanoTime());
      action.accept(tick);
    }
  }

  private CompletableFuture<Long> ask(Object message) {
    CompletableFuture<Long> time = new CompletableFuture<>();
    long sent = System.nanoTime();
    master.ask(message, ClassTag$.MODULE$.Object()).onComplete(answer -> answer.isSuccess()
        ? time.complete(TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - sent))
        : time.completeExceptionally(answer.failed().get()), ThreadUtils.sameThread());
    return time;
  }

  private static String show(List<CompletableFuture<Long>> answers) {
    return answers.stream().map(time -> time.join().toString()).collect(Collectors.joining(" "));
  }

  /** One task waits for each of the hosts. */
  private static Object request(int target, List<String> hosts) throws Exception {
    Object profile = ResourceProfile$.MODULE$.getOrCreateDefaultProfile(CONF);
    Object tasks = BareDriver.map(hosts.stream().map(host -> new Tuple2<>(host, 1)).toArray());
    return BareDriver.make("RequestExecutors",
        BareDriver.map(new Tuple2<>(profile, target)),
        BareDriver.map(new Tuple2<>(0, hosts.size())),
        BareDriver.map(new Tuple2<>(0, tasks)),
        BareDriver.build("immutable.Set", List.of()));
  }

  private static Object kill(List<String> executors) throws Exception {
    return BareDriver.make("KillExecutors", BareDriver.build("immutable.List", executors));
  }

  @Override
  public RpcEnv rpcEnv() {
    return env;
  }

  @Override
  public PartialFunction<Object, BoxedUnit> receive() {
    return BareDriver.handler(message -> {
      if (message instanceof RegisterClusterManager) {
        master = ((RegisterClusterManager) message).am();
      }
    });
  }

  /** It has no tokens, has seen no executor before, and finds every executor alive. */
  @Override
  public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext context) {
    return BareDriver.handler(message -> {
      if (message == RetrieveDelegationTokens$.MODULE$) {
        context.reply(null);
      } else if (message == RetrieveLastAllocatedExecutorId$.MODULE$) {
        context.reply(0);
      } else {
        context.reply(true);
      }
    });
  }
}
