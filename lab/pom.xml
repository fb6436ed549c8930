<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.stepfence</groupId>
    <artifactId>stepfence</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>lab</artifactId>
  <description>End-to-end tests on throwaway Slurm clusters</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <!-- No plugin is compiled here, so a jar with no processor stands in for plugin-api's. -->
    <processor.groupId>org.slf4j</processor.groupId>
    <processor.artifactId>slf4j-api</processor.artifactId>
    <processor.version>${slf4j.version}</processor.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- For a plugin to bundle. Its native part does not fit the product's JNA. -->
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna</artifactId>
      <version>5.13.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Set by lab/e2e. Without it no class named *IT runs, so nothing boots. -->
    <profile>
      <id>e2e</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <includes>
                <include>**/*IT.java</include>
              </includes>
              <failIfNoTests>true</failIfNoTests>
              <runOrder>alphabetical</runOrder>
              <tempDir>surefire-${lab.kind}</tempDir>
              <trimStackTrace>true</trimStackTrace>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
