<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.stepfence</groupId>
    <artifactId>stepfence</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>examples</artifactId>
  <packaging>pom</packaging>
  <description>Whole plugins to copy</description>

  <modules>
    <module>renice</module>
    <module>scratch</module>
    <module>project</module>
    <module>private-tmp</module>
    <module>submit-check</module>
  </modules>

  <dependencies>
    <dependency>
      <groupId>org.stepfence</groupId>
      <artifactId>plugin-api</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.stepfence</groupId>
      <artifactId>plugin-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
