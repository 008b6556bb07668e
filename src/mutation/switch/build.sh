# shellcheck shell=sh
# Builds the switched code by running $check, and then becomes the warm runner.
#
# Wrappers at the front of PATH skip linters, which would object to the copies, and have cargo and
# go hand each test program to a recorder instead of starting it. So they also work beneath make.
# If $has_java is set, an agent records each JVM that runs JUnit.

mkdir "$ARTEL_RESULTS/warm/claimed" || exit
ARTEL_SWITCH=$ARTEL_RESULTS/warm/claimed
export ARTEL_SWITCH
unset ARTEL_BREAK ARTEL_REACHED
mkdir "$ARTEL_SWITCH/bin" "$ARTEL_SWITCH/programs" || exit

cat >"$ARTEL_SWITCH/stand-in" <<'END'
#!/bin/sh
tool=${0##*/}
PATH=${PATH%%"$ARTEL_SWITCH/bin:"*}${PATH#*"$ARTEL_SWITCH/bin:"}
case $tool in cargo | go) ;; *) exit 0 ;; esac
record=$ARTEL_RECORD
unset ARTEL_RECORD
case $tool in
cargo) grep -qs '^[^#]*runner *=' .cargo/config* "${CARGO_HOME:-$HOME/.cargo}"/config* && record= ;;
go) case $GOFLAGS in *-exec*) record= ;; esac ;;
esac

# Our options go just after the verb, where the check's own can override them.
verb=
for word do
    shift
    set -- "$@" "$word"
    case $verb:$word in :[+-]* | ?*:*) continue ;; esac
    verb=$word
    case $tool:$verb in
    cargo:fmt | cargo:clippy | cargo:doc | cargo:audit | cargo:deny | go:vet | go:fmt) exit 0 ;;
    cargo:test | cargo:t)
        [ -n "$record" ] || continue
        recorder="['$ARTEL_PROGRAM', '--warm-runner', 'record', 'libtest']"
        set -- "$@" --config "target.'cfg(all())'.runner = $recorder"
        # Documentation tests are compiled each time that they run.
        export RUSTDOC=true
        ;;
    go:build) set -- "$@" -gcflags=-e ;;
    go:test)
        set -- "$@" -gcflags=-e -count=1
        [ -z "$record" ] || set -- "$@" -exec "'$ARTEL_PROGRAM' --warm-runner record go"
        ;;
    esac
done
"$tool" "$@" && exit
status=$?
# The check may hide this status, as in `cargo test | tee log`.
case $verb in test | t | build) : >"$ARTEL_SWITCH/failed" ;; esac
exit $status
END
chmod +x "$ARTEL_SWITCH/stand-in" || exit
for tool in cargo go rustfmt gofmt gofumpt goimports golangci-lint staticcheck; do
    ! command -v $tool >/dev/null || ln -s ../stand-in "$ARTEL_SWITCH/bin/$tool" || exit
done
PATH=$ARTEL_SWITCH/bin:$PATH
for plugin in checkstyle pmd cpd spotbugs spotless.check fmt formatter jacoco; do
    MAVEN_OPTS="$MAVEN_OPTS -D$plugin.skip=true"
done
export MAVEN_OPTS

(
    export ARTEL_RECORD=1
    jvm=$ARTEL_SWITCH/jvm
    if [ -n "$has_java" ] && [ "$jvm" = "${jvm%[ =]*}" ] && "$ARTEL_PROGRAM" --warm-runner agent; then
        export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -javaagent:$jvm/artel-agent.jar=$jvm"
    fi
    exec sh -c "${check?}"
) || exit
[ ! -e "$ARTEL_SWITCH/failed" ] || exit 1
find . \( -name .git -o -name node_modules \) -prune -o -name 'TEST-*.xml' -newer "$ARTEL_SWITCH/stand-in" \
    \( -path '*/test-results/*' -o -path '*/surefire-reports/*' \) -print >"$ARTEL_SWITCH/reports"
exec "$ARTEL_PROGRAM" --warm-runner serve "$check"
