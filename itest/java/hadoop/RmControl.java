import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingEditPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.PreemptableResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.security.AMRMTokenSecretManager;

/**
 * Makes a ResourceManager do now what its timers or a crowded queue would make it do some time.
 * It obeys the file "command" in the working directory, and then deletes it.
 */
public final class RmControl implements SchedulingEditPolicy {
  private static final Path COMMAND = Paths.get("command");

  private RMContext context;
  private PreemptableResourceScheduler scheduler;

  public RmControl() {}

  @Override
  public void init(Configuration conf, RMContext context, ResourceScheduler scheduler) {
    this.context = context;
    this.scheduler = (PreemptableResourceScheduler) scheduler;
  }

  @Override
  public void editSchedule() {
    try {
      if (Files.exists(COMMAND)) {
        obey(Files.readString(COMMAND).split(" "));
        Files.delete(COMMAND);
      }
    } catch (IOException | ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private void obey(String[] words) throws ReflectiveOperationException {
    switch (words[0]) {
      case "roll-keys":
        Method roll = AMRMTokenSecretManager.class.getDeclaredMethod("rollMasterKey");
        roll.setAccessible(true);
        roll.invoke(context.getAMRMTokenSecretManager());
        context.getNMTokenSecretManager().rollMasterKey();
        break;
      case "activate-keys":
        context.getAMRMTokenSecretManager().activateNextMasterKey();
        context.getNMTokenSecretManager().activateNextMasterKey();
        break;
      case "announce-preemption":
        ContainerId id = ContainerId.fromString(words[1]);
        scheduler.markContainerForPreemption(
            id.getApplicationAttemptId(), scheduler.getRMContainer(id));
        break;
      default:
        throw new IllegalArgumentException("unknown command: " + words[0]);
    }
  }

  @Override
  public long getMonitoringInterval() {
    return 100;
  }

  @Override
  public String getPolicyName() {
    return "RmControl";
  }
}
