<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.stepfence</groupId>
    <artifactId>stepfence</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>cgroup-proctrack</artifactId>
  <description>The built-in plugin: turns rules into cgroup limits, and tracks, watches and cleans up</description>

  <dependencies>
    <dependency>
      <groupId>org.stepfence</groupId>
      <artifactId>accounting</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.stepfence</groupId>
      <artifactId>plugin-api</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
