import java.io.*;
import java.nio.file.*;
import java.util.*;

/** One job in a JVM: the tests that it is to run, and the events that it writes of them. */
final class ArtelJob {
    /** For each class, in order, the names of its selected tests. */
    final Map<String, Set<String>> selected;
    /** The same for all tests that the check ran. */
    final Map<String, Set<String>> known;
    private final String file;
    private final OutputStream events;
    private final boolean isSurvey = System.getenv("ARTEL_REACHED") != null;
    private final Map<String, Long> starts = new HashMap<>();
    private boolean hasFailed;

    ArtelJob(String[] args) throws IOException {
        file = args[0];
        events = new FileOutputStream(args[1], true);
        known = read(args[2]);
        selected = read(args[3]);
    }

    /** Each line has a class, a tab and a test. */
    private static Map<String, Set<String>> read(String path) throws IOException {
        Map<String, Set<String>> tests = new LinkedHashMap<>();
        for (String line : Files.readAllLines(Paths.get(path))) {
            String[] parts = line.split("\t", 2);
            tests.computeIfAbsent(parts[0], it -> new HashSet<>()).add(parts[1]);
        }
        return tests;
    }

    synchronized void began(String name) {
        starts.put(name, System.nanoTime());
        write("\"began\":" + quoted(name));
    }

    /** Outside a survey, a failure ends the job. */
    synchronized void ended(String name, String status, Throwable failure) {
        double millis = (System.nanoTime() - starts.getOrDefault(name, System.nanoTime())) / 1e6;
        write("\"test\":" + quoted(name) + ",\"status\":\"" + status + "\",\"millis\":" + Math.max(millis, 0));
        if (failure != null) {
            failure.printStackTrace(new PrintStream(new FileOutputStream(FileDescriptor.err), true));
        }
        hasFailed |= status.equals("failed");
        if (hasFailed && !isSurvey) {
            exit();
        }
    }

    /** Also ends the threads that tests have left. */
    void exit() {
        System.exit(hasFailed ? 1 : 0);
    }

    private void write(String fields) {
        if (isSurvey) {
            // Changing this property makes the switched code report each site again, for the next
            // test.
            System.setProperty("artel.period", Long.toString(System.nanoTime()));
        }
        try {
            events.write(("{" + fields + ",\"file\":" + quoted(file) + "}\n").getBytes("UTF-8"));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static String quoted(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replaceAll("\\p{Cntrl}", " ") + '"';
    }
}
