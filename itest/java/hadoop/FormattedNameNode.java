import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** A NameNode that formats its storage on the first start, which saves a JVM. */
public final class FormattedNameNode {
  private FormattedNameNode() {}

  public static void main(String[] args) throws Exception {
    Configuration conf = new HdfsConfiguration();
    if (!new File(conf.get("hadoop.tmp.dir"), "dfs/name").exists()) {
      NameNode.format(conf);
      // Formatting has taken metric names that the NameNode is about to register again.
      DefaultMetricsSystem.setMiniClusterMode(true);
    }
    NameNode.main(args);
  }
}
