<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.rds4j</groupId>
    <artifactId>rds4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>rds-bom</artifactId>
  <packaging>pom</packaging>
  <name>rds-bom</name>
  <description>One version for all of rds4j's libraries</description>

  <properties>
    <publish.phase>install</publish.phase>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.rds4j</groupId>
        <artifactId>rds-api</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rds4j</groupId>
        <artifactId>rds-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rds4j</groupId>
        <artifactId>rds-ib</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rds4j</groupId>
        <artifactId>rds-rpc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rds4j</groupId>
        <artifactId>rds-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
        <configuration>
          <pomElements>
            <!-- The list above alone: the parent's would set the versions of an application's other libraries. -->
            <dependencyManagement>interpolate</dependencyManagement>
            <dependencies>remove</dependencies>
          </pomElements>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
