<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>yarnmaster</groupId>
  <artifactId>test-kdc</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>The jars of the test cluster's KDC: Apache Kerby, as in Hadoop's MiniKdc.</description>
  <dependencies>
    <dependency>
      <groupId>org.apache.kerby</groupId>
      <artifactId>kerb-simplekdc</artifactId>
      <version>2.0.3</version>
    </dependency>
  </dependencies>
</project>
