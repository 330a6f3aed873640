package yarnmaster;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;

/** Tells the master how the program ended. The master decides what that means. */
final class Ending {
  private static final int PROGRAM_FAILED = 15;
  private static final String SCRIPT_FAILED = "org.apache.spark.SparkUserAppException";

  private final Channel channel;
  /** Dropped before reporting, in case the program has left the heap full. */
  private byte[] reserve = new byte[2 << 20];

  Ending(Channel channel) {
    this.channel = channel;
  }

  /** Reports a call of System.exit, or a signal, that comes before the program's end. */
  void watchForExit() {
    Runtime.getRuntime().addShutdownHook(new Thread(this::reportExit, "yarnmaster-exit"));
  }

  /** Ends the JVM, whatever threads the program has left. `thrown` is null if main returned. */
  void programEnded(Throwable thrown) {
    reserve = null;
    if (isExiting()) {
      // The exit stopped the SparkContext, so how main took that says nothing.
      return;
    }
    try {
      report(Reflection.unwrap(thrown));
    } catch (Exception error) {
      error.printStackTrace();
    } finally {
      System.exit(thrown == null ? 0 : PROGRAM_FAILED);
    }
  }

  private void report(Throwable thrown) throws Exception {
    if (thrown == null) {
      channel.send("returned");
    } else if (thrown.getClass().getName().equals(SCRIPT_FAILED)) {
      channel.send("script-failed", Reflection.call(thrown, "exitCode"));
    } else {
      StringWriter trace = new StringWriter();
      thrown.printStackTrace(new PrintWriter(trace));
      channel.send("threw", trace);
    }
  }

  private void reportExit() {
    reserve = null;
    String thread = "";
    StringBuilder callers = new StringBuilder();
    for (Map.Entry<Thread, StackTraceElement[]> entry : Thread.getAllStackTraces().entrySet()) {
      boolean runsHooks = false;
      for (StackTraceElement frame : entry.getValue()) {
        runsHooks |= frame.getClassName().equals("java.lang.ApplicationShutdownHooks");
        if (runsHooks && !frame.getClassName().matches("java\\.lang\\..*Shutdown.*")) {
          thread = entry.getKey().getName();
          callers.append("\tat ").append(frame).append('\n');
        }
      }
    }
    try {
      channel.send("exiting", thread, callers);
    } catch (IOException masterIsGone) {
      // Nobody is left to tell.
    }
  }

  private static boolean isExiting() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException exiting) {
      return true;
    }
  }
}
