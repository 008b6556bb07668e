#!/bin/sh
# Stands in for `cargo` or `go` in a lenient run. It makes the tests go on past a failure, and exits
# with 0 if tests failed and nothing else did. If $ARTEL_ONLY_LIST is set, `cargo test` runs no test.
program=${0##*/} here=${0%/*}
case ":$PATH" in *":$here:"*) PATH=${PATH%%"$here":*}${PATH#*"$here":} ;; *) exit 127 ;; esac
log=$here/$$

excuse() {
    echo excused >>"$here/../../lenient"
    exit 0
}

# Lists Cargo's tests in the form of a run in which all pass, apart from those that are ignored.
list() {
    case " $* " in *" -- "*) ;; *) set -- "$@" -- ;; esac
    cargo "$@" --list --ignored >"$log.ignored" && cargo "$@" --list >"$log" || return
    awk '
        BEGIN { print "running 0 tests" }
        FILENAME == ARGV[1] { ignored[$0]++; next }
        /: (test|benchmark)$/ {
            result = ignored[$0]-- > 0 ? "ignored" : "ok"
            sub(/: [a-z]+$/, "")
            print "test " $0 " ... " result
            next
        }
        { others[++count] = $0 }
        END {
            print "test result: ok. 0 passed"
            for (nth = 1; nth <= count; nth++) print others[nth]
        }' "$log.ignored" "$log"
}

case "$program $*" in
"cargo nextest run"* | "cargo +"*" nextest run"*) runner=nextest verb=run ;;
"cargo test"* | "cargo +"*" test"*) runner=cargo verb=test ;;
"go test"*) runner=go verb=none ;;
*) exec "$program" "$@" ;;
esac
case "$runner ${ARTEL_ONLY_LIST:+list} $*" in
*-ignored*) ;;
"cargo list "*) list "$@"; exit ;;
esac
for word; do
    shift
    case $word in
    --no-fail-fast | --fail-fast | -failfast | -failfast=*) ;;
    "$verb") set -- "$@" "$word" --no-fail-fast; verb=--fail-fast ;;
    *) set -- "$@" "$word" ;;
    esac
done

case $runner in
nextest)
    cargo "$@"
    code=$?
    [ $code = 100 ] && excuse
    ;;
cargo)
    { cargo "$@" 2>&1; echo $? >"$log.code"; } | tee "$log"
    code=$(cat "$log.code")
    # A test program with a harness of its own fails without naming a test.
    named=$(grep -ac '^test result: .*FAILED' "$log")
    grep -aEq "error.*: $named targets? failed" "$log" && excuse
    ;;
go)
    { go "$@"; echo $? >"$log.code"; } | tee "$log"
    code=$(cat "$log.code")
    [ "$code" = 1 ] && grep -aq -e '--- FAIL: ' "$log" && excuse
    ;;
esac
exit "$code"
