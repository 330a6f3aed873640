import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.spark.deploy.yarn.YarnRMClient;

/** Prints a line of Spark's UI filter parameters for each argument: "key=value key=value". */
public final class PrintFilterParams {
  private PrintFilterParams() {}

  public static void main(String[] cases) {
    for (String settings : cases) {
      YarnConfiguration conf = new YarnConfiguration();
      for (String setting : settings.split(" ")) {
        String[] keyAndValue = setting.split("=", 2);
        conf.set(keyAndValue[0], keyAndValue[1]);
      }
      System.out.println(new YarnRMClient().getAmIpFilterParams(conf, "/proxy/app").mkString("; "));
    }
  }
}
