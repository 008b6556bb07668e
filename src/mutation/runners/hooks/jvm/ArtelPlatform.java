import java.util.*;
import org.junit.platform.engine.*;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.*;
import org.junit.platform.launcher.core.*;

/** Runs a job's tests on the JUnit Platform, as JUnit 5 and later need. */
public final class ArtelPlatform implements TestExecutionListener {
    private final ArtelJob job;
    /** The class whose tests are running. */
    private String type;

    private ArtelPlatform(ArtelJob job) {
        this.job = job;
    }

    public static void main(String[] args) throws Exception {
        ArtelPlatform listener = new ArtelPlatform(new ArtelJob(args));
        Launcher launcher = LauncherFactory.create();
        for (String type : listener.job.selected.keySet()) {
            listener.type = type;
            PostDiscoveryFilter filter = test -> FilterResult.includedIf(listener.isSelected(test));
            LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
            request.selectors(DiscoverySelectors.selectClass(type)).filters(filter);
            launcher.execute(request.build(), listener);
        }
        listener.job.exit();
    }

    /** The cases of a parameterized test are not known before it runs, so it runs whole. */
    private boolean isSelected(TestDescriptor test) {
        TestSource source = test.getSource().orElse(null);
        if (!(source instanceof MethodSource)) {
            return true;
        }
        MethodSource method = (MethodSource) source;
        Set<String> selected = job.selected.get(type);
        // Gradle's names for such cases do not say which method they are of.
        String cases = "(?s)(\\Q" + method.getMethodName() + "\\E[({\\[]|\\[\\d+\\]).*";
        return method.getClassName().equals(type) && (test.isTest()
            ? selected.contains(name(test.getLegacyReportingName(), test.getDisplayName()))
            : selected.stream().anyMatch(name -> name.matches(cases)));
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        if (test.isTest()) {
            job.began(fullName(test));
        }
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            job.ended(test.isTest() ? fullName(test) : type, "failed", result.getThrowable().orElse(null));
        } else if (test.isTest()) {
            boolean hasPassed = result.getStatus() == TestExecutionResult.Status.SUCCESSFUL;
            job.ended(fullName(test), hasPassed ? "passed" : "skipped", null);
        }
    }

    private String fullName(TestIdentifier test) {
        return type + "." + name(test.getLegacyReportingName(), test.getDisplayName());
    }

    /** Each build tool spells names in its own way. This is the spelling that the check's reports have. */
    private String name(String legacy, String shown) {
        String bare = legacy.replace("()", "");
        for (String name : new String[] {legacy, bare, bare.replace('(', '{').replace(')', '}'), shown}) {
            if (job.known.get(type).contains(name)) {
                return name;
            }
        }
        return legacy;
    }
}
