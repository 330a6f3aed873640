package yarnmaster;

import static yarnmaster.Reflection.call;
import static yarnmaster.Reflection.callStatic;
import static yarnmaster.Reflection.create;
import static yarnmaster.Reflection.scalaObject;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.security.PrivilegedExceptionAction;

/** Hadoop's settings and user, as Spark sets them up from the system properties. */
final class Hadoop {
  private static final String USER = "org.apache.hadoop.security.UserGroupInformation";
  private static final String YARN_SETTINGS = "org.apache.hadoop.yarn.conf.YarnConfiguration";

  final Object sparkConf;
  /** Spark's SparkHadoopUtil. */
  final Object util;

  Hadoop() throws Exception {
    // Loading each class makes its site file count in every Configuration from then on.
    Class.forName(YARN_SETTINGS);
    try {
      Class.forName("org.apache.hadoop.hdfs.HdfsConfiguration");
    } catch (ClassNotFoundException withoutHdfs) {
      // Then nothing would read hdfs-site.xml.
    }
    sparkConf = create("org.apache.spark.SparkConf");
    util = call(scalaObject("org.apache.spark.deploy.SparkHadoopUtil"), "get");
  }

  Object newConfiguration() throws Exception {
    return create(YARN_SETTINGS, call(util, "newConfiguration", sparkConf));
  }

  /** The application's user, holding the container's tokens. */
  Object sparkUser() throws Exception {
    return call(util, "createSparkUser");
  }

  /** The user of the application's keytab if it has one, and otherwise {@link #sparkUser}. */
  Object driverUser(boolean isRetry) throws Exception {
    Object principal = call(sparkConf, "get", "spark.kerberos.principal", null);
    if (principal == null) {
      return sparkUser();
    }
    Object credentials = call(currentUser(), "getCredentials");
    call(util, "loginUserFromKeytab", principal, call(sparkConf, "get", "spark.kerberos.keytab"));
    if (isRetry) {
      // The container has the tokens of the submission, which may have expired since.
      String manager = "org.apache.spark.deploy.security.HadoopDelegationTokenManager";
      call(create(manager, sparkConf, newConfiguration(), null), "obtainDelegationTokens", credentials);
    }
    Object user = currentUser();
    call(user, "addCredentials", credentials);
    return user;
  }

  static Object runAs(Object user, PrivilegedExceptionAction<Object> action) throws Exception {
    return call(user, "doAs", action);
  }

  /** This thread's tokens and secrets, in the form of a token file. */
  static byte[] currentCredentials() throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Object credentials = call(currentUser(), "getCredentials");
    call(credentials, "writeTokenStorageToStream", new DataOutputStream(bytes));
    return bytes.toByteArray();
  }

  private static Object currentUser() throws Exception {
    return callStatic(USER, "getCurrentUser");
  }
}
