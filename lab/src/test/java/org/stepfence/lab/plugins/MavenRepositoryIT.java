package org.stepfence.lab.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.stepfence.lab.Cluster;
import org.stepfence.lab.Lab;

/** Builds with Maven against what the package has installed. */
class MavenRepositoryIT extends PluginCase {
  @Test
  void eachExampleBuildsWhenCopiedOutAlone() throws Exception {
    List<Path> examples =
        Author.entries(Lab.CHECKOUT.resolve("examples")).stream()
            .filter(folder -> Files.exists(folder.resolve("pom.xml")))
            .toList();
    assertThat(examples).isNotEmpty();

    try (Author author = new Author(cluster, work)) {
      for (Path example : examples) {
        String name = example.getFileName().toString();

        String built =
            author.run("cp -R %s%s .; cd %2$s; mvn -B package".formatted(EXAMPLES, name));

        assertThat(built)
            .containsPattern("Tests run: [1-9]\\d*, Failures: 0, Errors: 0")
            .doesNotContain("[WARNING]");
        assertThat(contents(author.home().resolve(name + "/target/" + name + ".jar")))
            .contains("META-INF/services/org.stepfence.api.Plugin")
            .isEqualTo(contents(work.resolve("share/stepfence/examples/" + name + ".jar")));
      }
    }
  }

  @Test
  void mavenFindsTheSourcesAndTheJavadoc() throws Exception {
    try (Author author = new Author(cluster, work)) {
      author.run(
          """
          cp -R %srenice/pom.xml .
          for classifier in sources javadoc; do
            mvn -B org.apache.maven.plugins:maven-dependency-plugin:3.8.1:unpack-dependencies \\
              -DincludeArtifactIds=plugin-api,plugin-testkit -Dclassifier=$classifier
          done
          """
              .formatted(EXAMPLES));

      Path unpacked = author.home().resolve("target/dependency/org/stepfence");
      for (String type : List.of("api/Plugin", "testkit/FakeSlurm")) {
        assertThat(unpacked.resolve(type + ".java")).isNotEmptyFile();
        assertThat(unpacked.resolve(type + ".html")).isNotEmptyFile();
      }
    }
  }

  @Test
  void aBuildAfterAnUpgradeGetsTheNewApiAndNotTheCachedOne() throws Exception {
    try (Author author = new Author(cluster, work)) {
      author.run("cp -R %srenice/pom.xml .; mvn -B compile".formatted(EXAMPLES));
      assertThat(work.resolve("cache/org/stepfence/plugin-api")).isNotEmptyDirectory();

      // The next release has the same version, and one more class.
      author.run(
          """
          checkout=%s
          for module in plugin-api plugin-testkit spank-bridge; do
            mkdir -p next/$module/target
            cp "$checkout"/$module/target/*.{jar,pom} next/$module/target
          done
          echo 'package org.stepfence.api; public class Added {}' >Added.java
          javac --release 17 -d added Added.java
          jar uf next/plugin-api/target/plugin-api.jar -C added .
          mv ../share/stepfence/maven earlier
          "$checkout"/packaging/maven-repository next ../share/stepfence/maven
          """
              .formatted(Cluster.quote(Lab.CHECKOUT.toString())));
      author.run(
          """
          mkdir -p src/main/java
          echo 'class User extends org.stepfence.api.Added {}' >src/main/java/User.java
          mvn -B compile
          """);

      assertThat(author.home().resolve("target/classes/User.class")).exists();
    }
  }

  /** A jar's files, but for those that name its Maven project. */
  private static List<String> contents(Path jar) throws IOException {
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      return zip.stream()
          .map(ZipEntry::getName)
          .filter(name -> !name.startsWith("META-INF/maven/"))
          .sorted()
          .toList();
    }
  }
}
