<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.stepfence</groupId>
    <artifactId>examples</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>private-tmp</artifactId>
  <description>Gives each job its own /tmp and /dev/shm</description>
</project>
