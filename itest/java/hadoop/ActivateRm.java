import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.yarn.client.RMHAServiceTarget;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Makes the ResourceManager with the given id active. */
public final class ActivateRm {
  private static final int TIMEOUT_MILLIS = 120_000;

  private ActivateRm() {}

  public static void main(String[] args) throws Exception {
    YarnConfiguration conf = new YarnConfiguration();
    conf.set(YarnConfiguration.RM_HA_ID, args[0]);
    new RMHAServiceTarget(conf)
        .getProxy(conf, TIMEOUT_MILLIS)
        .transitionToActive(new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER));
  }
}
