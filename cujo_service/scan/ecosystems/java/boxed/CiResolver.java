import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.MavenExecutionException;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.lifecycle.LifecycleExecutor;
import org.apache.maven.model.*;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.plugin.internal.PluginDependenciesResolver;
import org.apache.maven.project.*;
import org.codehaus.plexus.util.xml.Xpp3Dom;
import org.eclipse.aether.graph.DependencyNode;

/**
 * A Maven extension. With CI_JAVA_ROWS it writes what the build resolves to that file, and stops before any goal runs.
 * Without, it notes each module's class path when the build is over.
 *
 * <p>A row's fields are apart by tabs. A SCOPE names one class path.
 *
 * <pre>
 * artifact SCOPE NAME VERSION FILE PARENT   FILE is empty for a bare POM, ? if it could not be fetched, and - if only a
 *                                           profile or a setting names it and CI_JAVA_WANTED does not list it
 * provided SCOPE ENTRY                      what the tool itself puts on that class path
 * goal NAME POM GOAL                        a goal of that plug-in which the build runs
 * end
 * </pre>
 */
public class CiResolver extends AbstractMavenLifecycleParticipant {
    private final StringBuilder rows = new StringBuilder();
    private final Set<String> modules = new HashSet<>();
    private final Set<String> toolsSeen = new HashSet<>();
    private List<String> wanted;
    private MavenSession session;
    private boolean hasFailed;

    @Override
    public void afterProjectsRead(MavenSession session) throws MavenExecutionException {
        String file = System.getenv("CI_JAVA_ROWS");
        if (file == null) return;
        this.session = session;
        try {
            wanted = Files.readAllLines(Paths.get(System.getenv("CI_JAVA_WANTED")));
            for (MavenProject module : session.getProjects()) modules.add(module.getGroupId() + ":" + module.getArtifactId());
            for (MavenProject module : session.getProjects()) addDependencies(module);
            for (MavenProject module : session.getProjects()) addPluginsThatRun(module);
            for (MavenProject module : session.getProjects()) addWhatIsOnlyNamed(module);
            Files.write(Paths.get(file), (rows + "end\n").getBytes("UTF-8"));
        } catch (Exception error) {
            throw new MavenExecutionException(error.toString(), error);
        }
        Runtime.getRuntime().halt(hasFailed ? 1 : 0);
    }

    @Override
    public void afterSessionEnd(MavenSession session) throws MavenExecutionException {
        for (MavenProject module : session.getProjects()) {
            String folder = module.getBasedir().getPath();
            try {
                Path record = Paths.get(System.getenv("CI_JAVA"), "class-paths", UUID.nameUUIDFromBytes(folder.getBytes()).toString());
                Files.write(record, (folder + "\n" + String.join("\n", module.getTestClasspathElements())).getBytes("UTF-8"));
            } catch (Exception error) {
                throw new MavenExecutionException(error.toString(), error);
            }
        }
    }

    private void addDependencies(MavenProject module) throws Exception {
        DependencyResolutionRequest request = new DefaultDependencyResolutionRequest(module, session.getRepositorySession());
        request.setResolutionFilter((node, parents) -> node.getArtifact() == null || !modules.contains(nameOf(node)));
        DependencyResolutionResult result;
        try {
            result = session.getContainer().lookup(ProjectDependenciesResolver.class).resolve(request);
        } catch (DependencyResolutionException error) {
            result = error.getResult();
            if (!result.getCollectionErrors().isEmpty()) fail(error);
        }
        if (result.getDependencyGraph() == null) return;
        for (DependencyNode node : result.getDependencyGraph().getChildren()) addTree(module.getId(), node, "");
    }

    private void addPluginsThatRun(MavenProject module) throws Exception {
        session.setCurrentProject(module);
        List<MojoExecution> executions;
        try {
            LifecycleExecutor lifecycle = session.getContainer().lookup(LifecycleExecutor.class);
            executions = lifecycle.calculateExecutionPlan(session, false, "verify").getMojoExecutions();
        } catch (Exception error) {
            return; // as when a plug-in is one of the modules; the others are then found by their names
        }
        for (MojoExecution execution : executions) {
            Plugin plugin = execution.getPlugin();
            addTool(module, plugin, true);
            String goal = plugin.getKey() + ":" + plugin.getVersion() + ":" + execution.getGoal() + "@" + execution.getExecutionId();
            addRow("goal", plugin.getKey(), module.getFile().getPath(), goal);
        }
    }

    /** Adds extensions, other plug-ins, the artifacts in their settings, and what profiles bring. */
    private void addWhatIsOnlyNamed(MavenProject module) throws Exception {
        List<Plugin> plugins = new ArrayList<>(module.getBuildPlugins());
        if (module.getPluginManagement() != null) {
            for (Plugin plugin : module.getPluginManagement().getPlugins()) if (isOwn(plugin)) plugins.add(plugin);
        }
        for (Profile profile : module.getModel().getProfiles()) {
            if (profile.getBuild() != null) plugins.addAll(profile.getBuild().getPlugins());
            for (Dependency named : profile.getDependencies()) addDependency(module, named);
        }
        for (Extension named : module.getBuildExtensions()) {
            addNamed(module, named.getGroupId(), named.getArtifactId(), named.getVersion());
        }
        for (Plugin plugin : plugins) {
            addTool(module, plugin, false);
            for (Dependency named : plugin.getDependencies()) addDependency(module, named);
            addNamedIn(module, (Xpp3Dom) plugin.getConfiguration());
            for (PluginExecution execution : plugin.getExecutions()) addNamedIn(module, (Xpp3Dom) execution.getConfiguration());
        }
        File extensions = new File(module.getBasedir(), ".mvn/extensions.xml");
        if (extensions.isFile()) {
            addNamedIn(module, org.codehaus.plexus.util.xml.Xpp3DomBuilder.build(new FileInputStream(extensions), "UTF-8"));
        }
    }

    /** Whether one of the repository's POMs names it. A published parent may manage a hundred that nothing uses. */
    private boolean isOwn(Plugin plugin) {
        InputLocation place = plugin.getLocation("");
        String file = place == null || place.getSource() == null ? null : place.getSource().getLocation();
        return file != null && file.startsWith(session.getExecutionRootDirectory());
    }

    private void addDependency(MavenProject module, Dependency named) throws Exception {
        if (named.getClassifier() == null && named.getType().equals("jar") && named.getSystemPath() == null) {
            addNamed(module, named.getGroupId(), named.getArtifactId(), named.getVersion());
        }
    }

    /** Finds annotation processors and the like, which a plug-in resolves by itself. */
    private void addNamedIn(MavenProject module, Xpp3Dom settings) throws Exception {
        if (settings == null) return;
        Xpp3Dom group = settings.getChild("groupId"), artifact = settings.getChild("artifactId"), version = settings.getChild("version");
        boolean isJar = settings.getChild("type") == null && settings.getChild("classifier") == null && !settings.getName().equals("signature");
        if (group != null && artifact != null && version != null && isJar) {
            addNamed(module, group.getValue(), artifact.getValue(), version.getValue());
        }
        for (Xpp3Dom child : settings.getChildren()) addNamedIn(module, child);
    }

    private void addNamed(MavenProject module, String group, String artifact, String version) throws Exception {
        Plugin named = new Plugin();
        named.setGroupId(group);
        named.setArtifactId(artifact);
        named.setVersion(version);
        addTool(module, named, false);
    }

    private void addTool(MavenProject module, Plugin plugin, boolean runs) throws Exception {
        String name = plugin.getKey(), version = plugin.getVersion(), release = name + ":" + version;
        String scope = release + plugin.getDependencies();
        if (version == null || version.contains("${") || modules.contains(name) || !toolsSeen.add(scope)) return;
        if (!runs && !wanted.contains(release)) {
            addRow("artifact", scope, name, version, "-", "");
            return;
        }
        PluginDependenciesResolver resolver = session.getContainer().lookup(PluginDependenciesResolver.class);
        // If one download fails on base alone, all that the plug-in needs would look new on head.
        for (int attempt = 0; attempt < 3; attempt++) {
            try {
                addTree(scope, resolver.resolve(plugin, null, null, module.getRemotePluginRepositories(), session.getRepositorySession()), "");
                addRow("provided", scope, System.getProperty("maven.home") + "/lib/*");
                return;
            } catch (org.apache.maven.plugin.PluginResolutionException error) {
                System.out.println("[WARNING] " + error.getMessage());
            }
        }
        addRow("artifact", scope, name, version, "?", "");
    }

    private void addTree(String scope, DependencyNode node, String parent) {
        org.eclipse.aether.artifact.Artifact artifact = node.getArtifact();
        boolean isModule = modules.contains(nameOf(node));
        if (!isModule) {
            String file = artifact.getFile() == null ? "?" : artifact.getExtension().equals("pom") ? "" : artifact.getFile().getPath();
            // A plug-in's `provided` dependencies are Maven's own, and are not fetched.
            if (file.equals("?") && !parent.isEmpty() && node.getDependency().getScope().equals("provided")) return;
            addRow("artifact", scope, nameOf(node), artifact.getBaseVersion(), file, parent);
        }
        for (DependencyNode child : node.getChildren()) addTree(scope, child, isModule ? "" : nameOf(node));
    }

    private static String nameOf(DependencyNode node) {
        return node.getArtifact().getGroupId() + ":" + node.getArtifact().getArtifactId();
    }

    private void addRow(String... fields) {
        rows.append(String.join("\t", fields)).append('\n');
    }

    private void fail(Exception error) {
        System.out.println("[ERROR] " + error.getMessage());
        hasFailed = true;
    }
}
