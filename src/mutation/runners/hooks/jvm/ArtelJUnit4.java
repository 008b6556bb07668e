import java.util.*;
import org.junit.runner.*;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.*;

/** Runs a job's tests with JUnit 4. */
public final class ArtelJUnit4 extends RunListener {
    private final ArtelJob job;
    private final Set<Description> ended = Collections.synchronizedSet(new HashSet<>());

    private ArtelJUnit4(ArtelJob job) {
        this.job = job;
    }

    public static void main(String[] args) throws Exception {
        ArtelJob job = new ArtelJob(args);
        JUnitCore junit = new JUnitCore();
        junit.addListener(new ArtelJUnit4(job));
        for (String type : job.selected.keySet()) {
            Class<?> loaded = Class.forName(type, false, ClassLoader.getSystemClassLoader());
            junit.run(Request.aClass(loaded).filterWith(new Filter() {
                @Override
                public boolean shouldRun(Description test) {
                    return test.getChildren().stream().anyMatch(this::shouldRun)
                        || type.equals(test.getClassName()) && job.selected.get(type).contains(test.getMethodName());
                }

                @Override
                public String describe() {
                    return "the job's tests";
                }
            }));
        }
        job.exit();
    }

    @Override
    public void testStarted(Description test) {
        ended.remove(test);
        job.began(name(test));
    }

    @Override
    public void testFailure(Failure failure) {
        end(failure.getDescription(), "failed", failure.getException());
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
        end(failure.getDescription(), "skipped", null);
    }

    @Override
    public void testFinished(Description test) {
        end(test, "passed", null);
    }

    private void end(Description test, String status, Throwable failure) {
        if (ended.add(test)) {
            job.ended(name(test), status, failure);
        }
    }

    private static String name(Description test) {
        return test.getClassName() + (test.getMethodName() == null ? "" : "." + test.getMethodName());
    }
}
