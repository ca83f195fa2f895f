<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.rds4j</groupId>
    <artifactId>rds4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>rds-decode</artifactId>
  <description>The decoder of packet captures, for the rds command</description>

  <properties>
    <!-- These tests' JVMs end before the second compiler would pay. -->
    <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-ib</artifactId>
    </dependency>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-rpc</artifactId>
    </dependency>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-core</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-ib</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-rpc</artifactId>
      <type>test-jar</type>
    </dependency>
  </dependencies>
</project>
