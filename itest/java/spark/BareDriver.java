import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkConf;
import org.apache.spark.resource.ExecutorResourceRequests;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfile$;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.scheduler.ExecutorExited;
import org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages.*;
import scala.Function1;
import scala.PartialFunction;
import scala.Tuple2;
import scala.reflect.ClassTag$;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * Spark's own RPC layer and messages, with no SparkContext behind them. It obeys one command per
 * line of tab-separated words, and prints one line for each. Scala's collections are reached by
 * reflection, because 2.12 and 2.13 differ in their types.
 */
public final class BareDriver {
  private static final BlockingQueue<Object> RECEIVED = new LinkedBlockingQueue<>();
  private static final String MESSAGES =
      "org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages$";
  private static final Function1<Object, Object> ALL = any -> true;

  private static SparkConf conf;
  private static RpcEnv env;
  private static RpcEndpointRef master;
  private static volatile byte[] tokens;

  private BareDriver() {}

  /** Turns the words of a command into its reply. */
  interface Commands {
    Object obey(String[] words) throws Exception;
  }

  public static void main(String[] args) throws Exception {
    serve(BareDriver::obey);
  }

  static void serve(Commands commands) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      Object reply;
      try {
        reply = commands.obey(line.split("\t"));
      } catch (Exception e) {
        reply = "failed: " + e + " because " + e.getCause();
      }
      System.out.println(String.valueOf(reply).replace('\n', ' '));
    }
    System.exit(0);
  }

  private static Object obey(String[] words) throws Exception {
    switch (words[0]) {
      case "start":
        return start(Arrays.copyOfRange(words, 1, words.length));
      case "next":
        return show(RECEIVED.poll(2, TimeUnit.MINUTES));
      case "request":
        return ask(request(words[1], Integer.parseInt(words[2])));
      case "kill":
        return ask(make("KillExecutors", ids(words[1], Integer.parseInt(words[2]))));
      case "loss":
        return ask(new GetExecutorLossReason(words[1]));
      case "unknown":
        return ask(new KillExecutorsOnHost("host"));
      case "tokens":
        tokens = new byte[Integer.parseInt(words[1])];
        Arrays.fill(tokens, (byte) 7);
        master.send(new UpdateDelegationTokens(tokens));
        return "sent";
      case "shutdown":
        master.send(new Shutdown(Integer.parseInt(words[1])));
        return "sent";
      case "stop":
        env.shutdown();
        return "stopped";
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }

  private static int start(String[] settings) {
    conf = new SparkConf(false).set("spark.rpc.io.threads", "1");
    for (String setting : settings) {
      conf.set(setting.split("=", 2)[0], setting.split("=", 2)[1]);
    }
    env = listen(conf);
    for (String name : new String[] {"YarnScheduler", "CoarseGrainedScheduler"}) {
      env.setupEndpoint(name, new Endpoint(env, name));
    }
    return env.address().port();
  }

  static RpcEnv listen(SparkConf settings) {
    SecurityManager security = new SecurityManager(settings,
        SecurityManager.$lessinit$greater$default$2(), SecurityManager.$lessinit$greater$default$3());
    return RpcEnv.create("sparkDriver", "127.0.0.1", 0, settings, security, false);
  }

  private static String ask(Object message) {
    return show(master.askSync(message, ClassTag$.MODULE$.Object()));
  }

  /** Adds what the classes' own toString leaves out. */
  private static String show(Object value) {
    if (value instanceof RegisterClusterManager) {
      master = ((RegisterClusterManager) value).am();
    } else if (value instanceof RemoveExecutor) {
      return ((RemoveExecutor) value).executorId() + " " + show(((RemoveExecutor) value).reason());
    } else if (value instanceof ExecutorExited) {
      ExecutorExited exited = (ExecutorExited) value;
      return exited.exitCode() + " " + exited.exitCausedByApp() + " " + exited.reason();
    } else if (value instanceof MiscellaneousProcessAdded) {
      MiscellaneousProcessAdded added = (MiscellaneousProcessAdded) value;
      return Arrays.asList(added.time(), added.processId(), added.info().hostPort(),
          added.info().cores(), added.info().logUrlInfo()).toString();
    }
    return String.valueOf(value);
  }

  /** Three profiles; `count` hosts in a map of the kind named, and as many excluded. */
  private static Object request(String kind, int count) throws Exception {
    ResourceProfile plain = ResourceProfile$.MODULE$.getOrCreateDefaultProfile(conf);
    plain.maxTasksPerExecutor(conf);
    ResourceProfile large = new ResourceProfileBuilder()
        .require(new ExecutorResourceRequests().cores(4).memory("2g").memoryOverhead("1g")
            .pysparkMemory("3g").resource("gpu", 1, "script", "vendor"))
        .require(new TaskResourceRequests().cpus(2).resource("gpu", 0.5)).build();
    ResourceProfile tasksOnly =
        new ResourceProfileBuilder().require(new TaskResourceRequests().cpus(3)).build();
    List<Object> pairs = numbered(count, n -> new Tuple2<>("host" + n, n));
    Object hosts = build(kind.equals("WithDefault") ? "immutable.Map" : kind, pairs);
    hosts = kind.equals("WithDefault") ? call(hosts, "withDefaultValue", 0) : hosts;
    return make("RequestExecutors",
        map(new Tuple2<>(tasksOnly, 3), new Tuple2<>(plain, 1), new Tuple2<>(large, 2)),
        map(new Tuple2<>(0, 9), new Tuple2<>(1, -1)),
        map(new Tuple2<>(0, call(hosts, "filter", ALL))),
        build("immutable.Set", numbered(count, n -> "host" + n)));
  }

  /** Filtered and then traversed, as the scheduler treats the ids that it is given. */
  private static Object ids(String kind, int count) throws Exception {
    List<Object> ids = numbered(count, String::valueOf);
    Object given = kind.equals("varargs")
        ? call(call(module("scala.Predef"), "wrapRefArray", (Object) ids.toArray(new String[0])), "toSeq")
        : build(kind, ids);
    Object filtered = call(given, "filter", ALL);
    call(filtered, "foreach", ALL);
    return filtered;
  }

  private static List<Object> numbered(int count, IntFunction<Object> item) {
    return IntStream.rangeClosed(1, count).mapToObj(item).collect(Collectors.toList());
  }

  static Object map(Object... pairs) throws Exception {
    return build("immutable.Map", Arrays.asList(pairs));
  }

  static Object build(String kind, List<?> items) throws Exception {
    Object companion = module("scala.collection." + kind);
    Object builder = kind.equals("immutable.TreeMap")
        ? call(companion, "newBuilder", module("scala.math.Ordering$String"))
        : call(companion, "newBuilder");
    for (Object item : items) {
      call(builder, "$plus$eq", item);
    }
    return call(builder, "result");
  }

  private static Object module(String name) throws Exception {
    return Class.forName(name + "$").getField("MODULE$").get(null);
  }

  static Object make(String message, Object... fields) throws Exception {
    return Class.forName(MESSAGES + message).getConstructors()[0].newInstance(fields);
  }

  private static Object call(Object target, String name, Object... arguments) throws Exception {
    for (Method method : target.getClass().getMethods()) {
      if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
        return method.invoke(target, arguments);
      }
    }
    throw new NoSuchMethodException(target.getClass() + "." + name);
  }

  static PartialFunction<Object, BoxedUnit> handler(Consumer<Object> action) {
    return new AbstractPartialFunction<Object, BoxedUnit>() {
      @Override
      public boolean isDefinedAt(Object message) {
        return true;
      }

      @Override
      public <A, B> B applyOrElse(A message, Function1<A, B> otherwise) {
        action.accept(message);
        return null;
      }
    };
  }

  /** Takes each message only where the real scheduler does. */
  private static final class Endpoint implements RpcEndpoint {
    private final RpcEnv owner;
    private final boolean isYarn;

    Endpoint(RpcEnv owner, String name) {
      this.owner = owner;
      this.isYarn = name.equals("YarnScheduler");
    }

    @Override
    public RpcEnv rpcEnv() {
      return owner;
    }

    @Override
    public PartialFunction<Object, BoxedUnit> receive() {
      return handler(message -> RECEIVED.add(isYarn ? message : "misdirected"));
    }

    @Override
    public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext context) {
      return handler(message -> {
        if (isYarn && message == RetrieveDelegationTokens$.MODULE$) {
          context.reply(tokens);
        } else if (isYarn && message == RetrieveLastAllocatedExecutorId$.MODULE$) {
          context.reply(41);
        } else if (!isYarn && message instanceof IsExecutorAlive) {
          String id = ((IsExecutorAlive) message).executorId();
          if (!id.equals("99")) {
            context.reply(isActive(id));
          }
        } else {
          throw new IllegalArgumentException("misdirected");
        }
      });
    }

    /** Odd executors are in use. Executor 0 is an error, and 99 gets no answer. */
    private static boolean isActive(String id) {
      if (id.equals("0")) {
        throw new IllegalStateException("there is no executor 0");
      }
      return Integer.parseInt(id) % 2 == 1;
    }
  }
}
