<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.stepfence</groupId>
    <artifactId>stepfence</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>accounting</artifactId>
  <description>Records, advice and Slurm's accounting, with no knowledge of cgroups</description>

  <dependencies>
    <dependency>
      <groupId>org.stepfence</groupId>
      <artifactId>plugin-api</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
    </dependency>
  </dependencies>
</project>
