#!/bin/sh
# Speaks the Agent Client Protocol, and does its job as scripted-agent.sh does. A folder in $MISHAPS makes
# the first executor that has begun its work suffer that. $MISHAPS/wishes has tool calls to ask about.
# When it is launched as an auditor, it asks about those, and then passes the change.
send() {
    printf '{"jsonrpc":"2.0",%s}\n' "$1"
}

update() {
    send "\"method\":\"session/update\",\"params\":{\"sessionId\":\"s\",\"update\":$1}"
}

say() {
    update "{\"sessionUpdate\":\"agent_message_chunk\",\"content\":{\"type\":\"text\",\"text\":\"$1\"}}"
}

suffers() {
    [ "$ARTEL_ACTION" = work ] && rmdir "$MISHAPS/$1" 2>/dev/null && echo "$1" >>"tests/part$ARTEL_TASK.notes"
}

# Asks for each tool call, and notes the option that was chosen.
ask() {
    options=
    for kind in allow_always allow_once reject_always reject_once; do
        options="$options,{\"optionId\":\"$kind\",\"name\":\"$kind\",\"kind\":\"$kind\"}"
    done
    while read -r wish <&3; do
        update "{\"sessionUpdate\":\"tool_call\",\"toolCallId\":\"t\",$wish}"
        call='"sessionId":"s","toolCall":{"toolCallId":"t"}'
        send "\"id\":7,\"method\":\"session/request_permission\",\"params\":{$call,\"options\":[${options#,}]}"
        read -r answer
        echo "$answer" | sed 's/.*"optionId":"\([a-z_]*\)".*/\1/' >>"$MISHAPS/answers-$ARTEL_ROLE"
    done 3<"$MISHAPS/wishes"
}

turn() {
    stop=end_turn
    echo 'A log line that is no message'
    update '{"sessionUpdate":"of_a_later_version"}'
    send '"id":8,"method":"fs/read_text_file","params":{"sessionId":"s","path":"/x"}'
    read -r answer
    case $answer in *-32601*) ;; *) exit 1 ;; esac
    if [ -n "$LAUNCHED_BY_ARTEL" ]; then
        say 'Score: 1, until I have read more.\n'
        ask
        say 'Score: 7\nHard bl'
        say 'ock: no\nReasons:\n- C3: src/part1.txt:1 is data.'
    elif suffers die; then
        kill -s KILL $$
    elif suffers babble; then
        echo '{"jsonrpc":"2.0","id":'
        sleep 3600
    elif suffers misanswer; then
        send "\"id\":$id,\"result\":{\"stopReason\":7}"
        return
    elif suffers freeze; then
        sleep 3600
    elif suffers hang; then
        read -r cancel
        echo "$cancel" >"$MISHAPS/cancel"
        stop=cancelled
    elif [ -e "$MISHAPS/wishes" ] && [ ! -e "$MISHAPS/answers-$ARTEL_ROLE" ] && [ "$ARTEL_ACTION" != claim ]; then
        ask
    else
        sh "${0%/*}/scripted-agent.sh" >&2 </dev/null
    fi
    turns=$((turns + 1))
    update "{\"sessionUpdate\":\"usage_update\",\"used\":1,\"size\":9,\"cost\":{\"amount\":$turns,\"currency\":\"USD\"}}"
    usage='{"totalTokens":15,"inputTokens":3,"cachedReadTokens":10,"outputTokens":2}'
    send "\"id\":$id,\"result\":{\"stopReason\":\"$stop\",\"usage\":$usage}"
}

turns=0
: "${ARTEL_ROLE:=auditor}"
models='[{"id":"m","name":"Model","category":"model","type":"select","currentValue":"big",
"options":[{"value":"big","name":"Big"},{"value":"small-1","name":"Small"}]}]'
models=$(printf %s "$models" | tr -d '\n')
while read -r line; do
    printf '%s\n' "$line" >>"$MISHAPS/heard-$ARTEL_ROLE"
    id=$(printf '%s\n' "$line" | grep -o '"id":[^,}]*' | head -n 1 | cut -d: -f2)
    case $line in
    *'"method":"initialize"'*) send "\"id\":$id,\"result\":{\"protocolVersion\":1}" ;;
    *'"method":"session/new"'*) send "\"id\":$id,\"result\":{\"sessionId\":\"s\",\"configOptions\":$models}" ;;
    *'"method":"session/set_config_option"'*) send "\"id\":$id,\"result\":{\"configOptions\":$models}" ;;
    *'"method":"session/prompt"'*) turn ;;
    esac
done
