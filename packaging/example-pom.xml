<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>site</groupId>
  <artifactId>@NAME@</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.proc>full</maven.compiler.proc> <!-- needed from JDK 23; drop it before 17.0.11 -->
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <prefix>/usr</prefix> <!-- where stepfence is installed -->
  </properties>

  <repositories>
    <repository>
      <id>stepfence</id>
      <url>file://${prefix}/share/stepfence/maven</url>
      <releases><enabled>false</enabled></releases>
      <snapshots><updatePolicy>always</updatePolicy></snapshots> <!-- follows an upgrade -->
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>org.stepfence</groupId><artifactId>plugin-api</artifactId><version>1-SNAPSHOT</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.jspecify</groupId><artifactId>jspecify</artifactId><version>1.0.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.stepfence</groupId><artifactId>plugin-testkit</artifactId><version>1-SNAPSHOT</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.14.5</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId><artifactId>assertj-core</artifactId><version>3.27.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>${project.artifactId}</finalName>
    <plugins>
      <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.14.1</version></plugin>
      <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
      <plugin><artifactId>maven-jar-plugin</artifactId><version>3.4.2</version></plugin>
      <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.4</version></plugin>
    </plugins>
  </build>
</project>
