package yarnmaster;

import static yarnmaster.Reflection.call;
import static yarnmaster.Reflection.callStatic;
import static yarnmaster.Reflection.create;
import static yarnmaster.Reflection.scalaObject;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;

/** Runs the user's program in cluster mode, and tells the master of its SparkContext. */
public final class Driver {
  private final Channel channel = new Channel();
  private final Ending ending = new Ending(channel);
  private final AtomicBoolean hasContext = new AtomicBoolean();
  private final CountDownLatch masterIsReady = new CountDownLatch(1);
  private final List<String> programArguments = new ArrayList<>();
  private String mainClass;

  /** Takes the arguments that Spark wrote for its own master: options and values in turn. */
  public Driver(String[] arguments) throws IOException {
    for (int i = 0; i + 1 < arguments.length; i += 2) {
      String option = arguments[i];
      String value = arguments[i + 1];
      if (option.equals("--class")) {
        mainClass = value;
      } else if (option.equals("--arg")) {
        programArguments.add(value);
      } else if (option.equals("--primary-py-file") && value.endsWith(".py")) {
        // The empty one is for more Python files, which are on PYTHONPATH already.
        programArguments.addAll(0, Arrays.asList(value, ""));
      }
    }
  }

  public void start() throws IOException {
    channel.receiveSystemProperties();
    ending.watchForExit();
    Thread listener = new Thread(this::listenToMaster, "yarnmaster");
    listener.setDaemon(true);
    listener.start();
    new Thread(this::runToTheEnd, "Driver").start();
  }

  public static Object attemptId() throws Exception {
    String type = "org.apache.hadoop.yarn.api.records.ContainerId";
    return call(callStatic(type, "fromString", System.getenv("CONTAINER_ID")), "getApplicationAttemptId");
  }

  /** Returns once the master has registered with the context, which may then ask for executors. */
  public void announce(Object context) throws Exception {
    if (hasContext.getAndSet(true)) {
      throw new IllegalStateException("A program in yarn-cluster mode can have only one SparkContext");
    }
    long created = System.currentTimeMillis();
    Object ui = call(context, "uiWebUrl");
    Object uiUrl = (Boolean) call(ui, "isDefined") ? call(ui, "get") : "";
    List<Object> fields = new ArrayList<>(Arrays.asList("ready", created, uiUrl, Hadoop.currentCredentials()));
    Class<?> pair = Class.forName("scala.Tuple2");
    Method name = pair.getMethod("_1");
    Method value = pair.getMethod("_2");
    for (Object setting : (Object[]) call(call(context, "getConf"), "getAll")) {
      fields.add(name.invoke(setting));
      fields.add(value.invoke(setting));
    }
    channel.send(fields.toArray());
    masterIsReady.await();
  }

  private void listenToMaster() {
    try {
      prepareToAnnounce();
      while (true) {
        channel.receive();
        masterIsReady.countDown();
      }
    } catch (IOException masterIsGone) {
      // YARN may already be starting another attempt, which this one must not run beside.
      Runtime.getRuntime().halt(1);
    }
  }

  /** Looking up a first method loads every type that the class names: slow, and needs no context. */
  private static void prepareToAnnounce() {
    try {
      Class.forName("org.apache.spark.SparkContext", false, Driver.class.getClassLoader()).getMethods();
    } catch (ClassNotFoundException | LinkageError error) {
      // The program will meet it again, and report it.
    }
  }

  private void runToTheEnd() {
    Throwable thrown = null;
    try {
      run();
    } catch (Throwable any) {
      thrown = any;
    }
    ending.programEnded(thrown);
  }

  private void run() throws Exception {
    Hadoop hadoop = new Hadoop();
    // Asking for a logger also sets up Spark's logging, which the program may use at once.
    call(scalaObject("org.apache.spark.util.SignalUtils"), "registerLogger", call(hadoop.util, "log"));
    ClassLoader loader = userClassLoader(hadoop.sparkConf);
    Thread.currentThread().setContextClassLoader(loader);

    int attempt = (Integer) call(attemptId(), "getAttemptId");
    Hadoop.runAs(hadoop.driverUser(attempt > 1), () -> {
      setCallerContext(attempt);
      Method main = loader.loadClass(mainClass).getMethod("main", String[].class);
      if (!Modifier.isStatic(main.getModifiers())) {
        throw new NoSuchMethodException("The main method of " + mainClass + " is not static");
      }
      try {
        return main.invoke(null, (Object) programArguments.toArray(new String[0]));
      } catch (InvocationTargetException wrapped) {
        // Here, because doAs would wrap it once more.
        ending.programEnded(wrapped);
        return null;
      }
    });
  }

  private static ClassLoader userClassLoader(Object sparkConf) throws Exception {
    Object client = scalaObject("org.apache.spark.deploy.yarn.Client");
    URL[] jars = (URL[]) call(client, "getUserClasspathUrls", sparkConf, true);
    boolean userFirst = (Boolean) call(client, "isUserClassPathFirst", sparkConf, true);
    String type = userFirst ? "ChildFirstURLClassLoader" : "MutableURLClassLoader";
    ClassLoader parent = Thread.currentThread().getContextClassLoader();
    return (ClassLoader) create("org.apache.spark.util." + type, jars, parent);
  }

  /** Names the application in the audit logs of HDFS and YARN. */
  private static void setCallerContext(int attempt) throws Exception {
    Object[] arguments = {
      "APPMASTER",
      System.getProperty("spark.log.callerContext"),
      System.getProperty("spark.yarn.app.id"),
      Integer.toString(attempt),
      null, null, null, null, null,
    };
    for (int i = 1; i < arguments.length; i++) {
      arguments[i] = call(scalaObject("scala.Option"), "apply", arguments[i]);
    }
    call(create("org.apache.spark.util.CallerContext", arguments), "setCurrentContext");
  }
}
