import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;

/** Given a NameNode's URL and two local files, writes a cancelled token and then a good one. */
public final class ReplaceHdfsToken {
  private ReplaceHdfsToken() {}

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    FileSystem hdfs = FileSystem.get(new URI(args[0]), conf);
    fetch(hdfs, args[1]).cancel(conf);
    fetch(hdfs, args[2]);
  }

  private static Token<?> fetch(FileSystem hdfs, String file) throws Exception {
    Token<?> token = hdfs.getDelegationToken(UserGroupInformation.getCurrentUser().getUserName());
    Credentials credentials = new Credentials();
    credentials.addToken(token.getService(), token);
    credentials.writeTokenStorageFile(new Path(file), hdfs.getConf());
    return token;
  }
}
