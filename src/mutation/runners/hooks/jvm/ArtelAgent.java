import java.io.File;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.util.*;

/** Loaded into each JVM of a check. Where JUnit ran, it records a command that starts JUnit there again. */
public final class ArtelAgent {
    /** `folder` is where this agent and the launchers are. */
    public static void premain(String folder, Instrumentation jvm) {
        Properties atStart = (Properties) System.getProperties().clone();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                record(folder, jvm.getAllLoadedClasses(), atStart);
            } catch (Exception | LinkageError unrecorded) {
                // The whole check then runs for each break.
            }
        }));
    }

    private static void record(String folder, Class<?>[] loaded, Properties atStart) throws Exception {
        Set<String> path = new LinkedHashSet<>();
        Collections.addAll(path, System.getProperty("java.class.path").split(File.pathSeparator));
        Map<String, Class<?>> junit = new HashMap<>();
        for (Class<?> type : loaded) {
            // The build tool may have brought parts of JUnit itself.
            if (type.getName().matches("org\\.(junit|opentest4j|hamcrest)\\.[\\w.]*")) {
                junit.put(type.getName(), type);
                path.add(new File(type.getProtectionDomain().getCodeSource().getLocation().toURI()).getPath());
            }
        }
        path.add(folder);
        Class<?> platform = junit.get("org.junit.platform.launcher.core.LauncherFactory");
        Class<?> runner = platform != null ? platform : junit.get("org.junit.runner.Runner");
        if (runner == null) {
            return;
        }

        List<String> command = new ArrayList<>();
        Collections.addAll(command, System.getenv("ARTEL_PROGRAM"), "--warm-runner", "record", "junit");
        command.add(System.getProperty("java.home") + "/bin/java");
        List<String> options = new ArrayList<>(ManagementFactory.getRuntimeMXBean().getInputArguments());
        // Surefire sets the project's properties, and turns assertions on, after the JVM has started.
        for (String key : System.getProperties().stringPropertyNames()) {
            if (!atStart.containsKey(key) && !key.matches("(sun|jdk|java|surefire)\\..*")) {
                options.add("-D" + key + "=" + System.getProperty(key));
            }
        }
        if (runner.desiredAssertionStatus()) {
            options.add("-ea");
        }
        options.removeIf(it -> it.matches("-javaagent:.*(artel-agent|jacoco).*|-D.*org\\.gradle\\..*"));
        command.addAll(options);
        Collections.addAll(command, "-cp", String.join(File.pathSeparator, path));
        command.add(platform != null ? "ArtelPlatform" : "ArtelJUnit4");
        ProcessBuilder recorder = new ProcessBuilder(command);
        // The options in this variable are already on the recorded command line.
        recorder.environment().remove("JAVA_TOOL_OPTIONS");
        recorder.start().waitFor();
    }
}
