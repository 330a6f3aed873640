package org.apache.spark.deploy.yarn;

import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.spark.SparkContext;
import yarnmaster.Driver;

/**
 * Comes before Spark's object of this name on the class path. Spark's main class and its cluster
 * scheduler call these three methods and no others, so the java command stays as Spark wrote it.
 */
public final class ApplicationMaster$ {
  public static final ApplicationMaster$ MODULE$ = new ApplicationMaster$();

  private volatile Driver driver;

  private ApplicationMaster$() {}

  public void main(String[] arguments) throws Exception {
    driver = new Driver(arguments);
    driver.start();
  }

  public ApplicationAttemptId getAttemptId() throws Exception {
    return (ApplicationAttemptId) Driver.attemptId();
  }

  public void sparkContextInitialized(SparkContext context) throws Exception {
    driver.announce(context);
  }
}
