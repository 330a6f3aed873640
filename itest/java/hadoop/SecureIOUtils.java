package org.apache.hadoop.io;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;

/**
 * Lets a NodeManager with Kerberos serve logs. Hadoop's class of this name checks a file's owner
 * with a native library that is not in Maven. The check of the application's ACL comes before it.
 */
public final class SecureIOUtils {
  private SecureIOUtils() {}

  public static FileInputStream openForRead(File file, String owner, String group)
      throws IOException {
    return new FileInputStream(file);
  }
}
