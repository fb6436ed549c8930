<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.stepfence</groupId>
    <artifactId>examples</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>submit-check</artifactId>
  <description>Checks a job's memory and time at submission and on the node</description>
</project>
