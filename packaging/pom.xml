<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.jobd</groupId>
    <artifactId>jobd-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>packaging</artifactId>
  <description>Man pages, bash completion, the tar.gz and the .deb</description>

  <dependencies>
    <dependency>
      <groupId>org.jobd</groupId>
      <artifactId>jobd</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.jobd</groupId>
      <artifactId>make-integration</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
