<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>org.jobd</groupId>
  <artifactId>jobd-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>A load-balancing remote shell for parallel make</description>

  <modules>
    <module>jsh</module>
    <module>jobd</module>
    <module>make-integration</module>
    <module>packaging</module>
    <module>tests</module>
  </modules>

  <properties>
    <!-- Unit test classes run two at a time, and end-to-end ones three, since many of them mostly wait. -->
    <forkCount>2</forkCount>
    <it.forkCount>3</it.forkCount>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2026-01-01T00:00:00Z</project.build.outputTimestamp>
    <!-- Each module installs its part of the product here. -->
    <dist>${project.basedir}/../target/dist</dist>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>com.fasterxml.jackson</groupId>
        <artifactId>jackson-bom</artifactId>
        <version>2.23.0</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-bom</artifactId>
        <version>2.0.20</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <version>1.9.3</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <compilerArgs>
              <!-- The jars name their libraries as they lie in target/dist, not as they do here. -->
              <arg>-Xlint:all,-path</arg>
              <!-- The default links every + through method handles, which a cold daemon feels. -->
              <arg>-XDstringConcat=inline</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.6</version>
          <configuration>
            <properties>
              <configurationParameters>
                jqwik.database =
                jqwik.reporting.onlyfailures = true
              </configurationParameters>
            </properties>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
          <configuration>
            <archive>
              <manifest>
                <addClasspath>true</addClasspath>
                <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
              </manifest>
            </archive>
          </configuration>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.4</version>
          <executions>
            <execution>
              <!-- What is not Java is built and installed by the module's Makefile. -->
              <id>install-into-dist</id>
              <phase>package</phase>
              <goals>
                <goal>exec</goal>
              </goals>
              <configuration>
                <executable>make</executable>
                <arguments>
                  <argument>--silent</argument>
                  <argument>DIST=../target/dist</argument>
                  <argument>VERSION=${project.version}</argument>
                </arguments>
              </configuration>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <!-- The unit tests, a sample of the simulation's seeds, and a few end-to-end tests. -->
      <id>quick</id>
      <properties>
        <it.test>AsIfHereIT,StatusIT</it.test>
        <excludedGroups>slow</excludedGroups>
        <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dseeds=10</argLine>
      </properties>
    </profile>
    <profile>
      <!-- The formatter, the linter and the null checker. To format: mvn -Plint spotless:apply -->
      <id>lint</id>
      <properties>
        <javac>jdk.compiler/com.sun.tools.javac</javac>
        <errorprone>-Xplugin:ErrorProne -XepOpt:NullAway:OnlyNullMarked=true</errorprone>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <version>3.11.0</version>
            <configuration>
              <java>
                <googleJavaFormat>
                  <version>1.28.0</version>
                </googleJavaFormat>
              </java>
            </configuration>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <fork>true</fork>
              <compilerArgs combine.children="append">
                <arg>-Werror</arg>
                <arg>-J-XX:TieredStopAtLevel=1</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>-J--add-exports=${javac}.api=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.file=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.main=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.model=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.parser=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.processing=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.tree=ALL-UNNAMED</arg>
                <arg>-J--add-exports=${javac}.util=ALL-UNNAMED</arg>
                <arg>-J--add-opens=${javac}.code=ALL-UNNAMED</arg>
                <arg>-J--add-opens=${javac}.comp=ALL-UNNAMED</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:ERROR -Xep:RequireExplicitNullMarking:ERROR</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:OFF -Xep:RequireExplicitNullMarking:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
