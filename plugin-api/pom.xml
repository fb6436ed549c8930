<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.stepfence</groupId>
    <artifactId>stepfence</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>plugin-api</artifactId>
  <description>What a plugin author compiles against</description>

  <dependencies>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
  </dependencies>
</project>
