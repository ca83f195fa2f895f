<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.rds4j</groupId>
    <artifactId>rds4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>rds-rpc</artifactId>
  <name>rds-rpc</name>
  <description>XDR, and ONC RPC whose large fields move by RDMA</description>

  <properties>
    <module.name>io.rds4j.rpc</module.name>
    <publish.phase>install</publish.phase>
    <!-- These tests' JVMs end before the second compiler would pay. The heap is large enough for the usual limits. -->
    <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx2g</argLine>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-core</artifactId>
    </dependency>
    <!-- Only the RDMA carrier needs it. -->
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-ib</artifactId>
      <optional>true</optional>
    </dependency>
    <!-- Only the metrics package needs it, and whoever has a registry has it already. -->
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-ib</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.rds4j</groupId>
      <artifactId>rds-core</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-tracing-bridge-brave</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- The lab runs the carriers' contract on a real device. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <skip>false</skip>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
