<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.jobd</groupId>
    <artifactId>jobd-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>make-integration</artifactId>
  <packaging>pom</packaging>
  <description>What make needs beside jsh, and the demo</description>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
