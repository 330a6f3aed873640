import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Paths;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;

/**
 * Prints a line for each folder: the settings in its core-site.xml, yarn-site.xml and
 * hdfs-site.xml, found on the class path; or "refused".
 */
public final class PrintSettings {
  private PrintSettings() {}

  public static void main(String[] folders) throws Exception {
    for (String folder : folders) {
      URL[] classPath = {Paths.get(folder).toUri().toURL()};
      try (URLClassLoader loader = new URLClassLoader(classPath, null)) {
        Configuration conf = new Configuration(false);
        conf.setClassLoader(loader);
        conf.addResource("core-site.xml");
        conf.addResource("yarn-site.xml");
        conf.addResource("hdfs-site.xml");
        Map<String, String> values = new TreeMap<>();
        conf.forEach(entry -> values.put(entry.getKey(), conf.getTrimmed(entry.getKey())));
        System.out.println(values.toString().replace("\n", "\\n"));
      } catch (RuntimeException refusal) {
        System.out.println("refused");
      }
    }
  }
}
