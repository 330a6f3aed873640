import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.server.nodemanager.DefaultContainerExecutor;

/**
 * The default executor with a stopwatch around each container's command, whatever that is. In the
 * log folder, "started" gets the time of its start in microseconds, and "cpu" its user and system
 * seconds once it ends. Both are finer than the ticks of /proc.
 */
public final class TimedExecutor extends DefaultContainerExecutor {
  private static final String LAST_COMMAND = "\nexec /bin/bash -c ";

  public TimedExecutor() {}

  @Override
  public void writeLaunchEnv(OutputStream out, Map<String, String> environment,
      Map<Path, List<String>> resources, List<String> command, Path logDir, String user,
      LinkedHashSet<String> nmVars) throws IOException {
    ByteArrayOutputStream plain = new ByteArrayOutputStream();
    super.writeLaunchEnv(plain, environment, resources, command, logDir, user, nmVars);
    String script = plain.toString("UTF-8");
    int last = script.indexOf(LAST_COMMAND);
    String timed = String.join("\n",
        script.substring(0, last),
        "trap : TERM",
        "TIMEFORMAT='%3U %3S'",
        "exec 2>'" + logDir + "/cpu'",
        "echo \"${EPOCHREALTIME/[.,]/}\" >'" + logDir + "/started'",
        "time /bin/bash -c " + script.substring(last + LAST_COMMAND.length()));
    out.write(timed.getBytes(StandardCharsets.UTF_8));
  }
}
