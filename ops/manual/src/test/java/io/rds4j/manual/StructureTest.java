package io.rds4j.manual;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.rds4j.RdsNode;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keeps the libraries' packages as {@code docs/architecture.md} describes them. */
class StructureTest {
    private static final JavaClasses LIBRARIES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.rds4j");

    private static final String CORE = "io.rds4j.core.";

    /** A package of {@code rds-core} may use only itself and those in later rows. */
    private static final List<Set<String>> CORE_LAYERS = List.of(
            Set.of("node"),
            Set.of("socket"),
            Set.of("peer"),
            Set.of("identity", "dialect", "info"),
            Set.of("send", "receive"),
            Set.of("flow"),
            Set.of("rdma"),
            Set.of("transport.tcp", "transport.tls"),
            Set.of("transport.stream"),
            Set.of("transport"),
            Set.of("loop"),
            Set.of("wire", "buffer"),
            Set.of("concurrent"));

    private static final int MAX_CLASSES = 20;

    /** Programs import these classes by name, so the package cannot be split. */
    private static final String PUBLIC_API = "io.rds4j";

    @Test
    void everyLibraryIsChecked() {
        assertThat(topLevelClassesBy(JavaClass::getPackageName))
                .containsKeys(PUBLIC_API, CORE + "node", "io.rds4j.ib.verbs", "io.rds4j.rpc", "io.rds4j.testkit");
    }

    /**
     * The one exception is the node's builder. It hands its settings to the service provider interface, which is written in the
     * API's types and is a separate package only so that applications cannot see it.
     */
    @Test
    void noPackageIsInACycle() {
        slices().matching("io.(**)")
                .should()
                .beFreeOfCycles()
                .ignoreDependency(equivalentTo(RdsNode.Builder.class), resideInAPackage("io.rds4j.spi"))
                .check(LIBRARIES);
    }

    @Test
    void eachPackageOfTheCoreUsesOnlyThoseBelowIt() {
        assertThat(topLevelClassesBy(JavaClass::getPackageName).keySet())
                .filteredOn(name -> name.startsWith(CORE))
                .map(name -> name.substring(CORE.length()))
                .containsExactlyInAnyOrderElementsOf(
                        CORE_LAYERS.stream().flatMap(Set::stream).toList());

        assertThat(LIBRARIES.stream()
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(StructureTest::breaksTheLayers)
                        .map(Dependency::getDescription))
                .isEmpty();
    }

    @Test
    void noPackageHasMoreThanTwentyClasses() {
        topLevelClassesBy(JavaClass::getPackageName).forEach((name, types) -> {
            if (!name.equals(PUBLIC_API)) {
                assertThat(types).as(name).map(JavaClass::getSimpleName).hasSizeLessThanOrEqualTo(MAX_CLASSES);
            }
        });
    }

    @Test
    void noClassNameIsUsedTwice() {
        assertThat(topLevelClassesBy(JavaClass::getSimpleName).values())
                .filteredOn(namesakes -> namesakes.size() > 1)
                .isEmpty();
    }

    /** The seam for a link. Code that cannot name a kind of dialect cannot test for it. */
    @Test
    void onlyAPeersRulesKnowWhichDialectALinkHas() {
        assertThat(usersOf(subclassesOf("dialect.Dialect")))
                .filteredOn(user -> !user.startsWith("dialect."))
                .containsOnly("peer.PeerRules", "peer.KernelPeer");
    }

    /** The seam for a peer. The other classes only hand it a link or an address that may be a kernel's. */
    @Test
    void onlyKernelPeerKnowsWhichRulesAPeerHas() {
        assertThat(usersOf(subclassesOf("peer.PeerRules")))
                .containsOnly("peer.KernelPeer", "peer.KernelStreamQueue", "peer.Handshake", "peer.Dialer");

        assertThat(subclassesOf("peer.PeerRules").stream()
                        .flatMap(rules -> rules.getInstanceofChecksWithTypeOfSelf().stream())
                        .map(check -> shortName(check.getOwner().getOwner())))
                .containsOnly("peer.KernelPeer");
    }

    @Test
    void onlyReportsAskWhetherAPeerIsAKernel() {
        assertThat(LIBRARIES.stream()
                        .flatMap(type -> type.getAccessesFromSelf().stream())
                        .filter(access -> access.getName().matches("isKernel|kernel"))
                        .filter(access -> !access.getTargetOwner().getName().equals(CORE + "identity.Names"))
                        .map(access -> shortName(access.getOriginOwner())))
                .containsOnly("peer.PeerSnapshot", "peer.ConnectionView", "info.Rows");
    }

    @Test
    void rpcUsesRdsIbOnlyInItsRdmaCarrier() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.rds4j.ib..", "io.rds4j.rpc.rdma")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.rds4j.ib..")
                .check(LIBRARIES);
        classes()
                .that()
                .resideInAPackage("io.rds4j.rpc.rdma")
                .should()
                .onlyHaveDependentClassesThat()
                .resideInAnyPackage("io.rds4j.rpc.rdma", "io.rds4j.rpc.bootstrap")
                .check(LIBRARIES);
    }

    private static Map<String, List<JavaClass>> topLevelClassesBy(Function<JavaClass, String> key) {
        return LIBRARIES.stream()
                .filter(type -> type.isTopLevelClass() && !type.getSimpleName().endsWith("-info"))
                .collect(groupingBy(key));
    }

    private static boolean breaksTheLayers(Dependency dependency) {
        String from = dependency.getOriginClass().getPackageName();
        String to = dependency.getTargetClass().getPackageName();
        return from.startsWith(CORE) && to.startsWith(CORE) && !from.equals(to) && layerOf(to) <= layerOf(from);
    }

    private static int layerOf(String corePackage) {
        return IntStream.range(0, CORE_LAYERS.size())
                .filter(row -> CORE_LAYERS.get(row).contains(corePackage.substring(CORE.length())))
                .findFirst()
                .orElseThrow();
    }

    private static Set<JavaClass> subclassesOf(String coreClass) {
        return LIBRARIES.get(CORE + coreClass).getAllSubclasses();
    }

    private static Set<String> usersOf(Collection<JavaClass> types) {
        return types.stream()
                .flatMap(type -> Stream.concat(
                        Stream.of(type),
                        type.getDirectDependenciesToSelf().stream().map(Dependency::getOriginClass)))
                .map(StructureTest::shortName)
                .collect(toSet());
    }

    /** Returns the name of the top-level class, without the core's prefix. */
    private static String shortName(JavaClass type) {
        return type.getName().replace(CORE, "").replaceFirst("\\$.*", "");
    }
}
