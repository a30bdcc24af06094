# An ACP agent that calls a tool, writes a file and answers, each with the JSON
# string in $1. Asked for a review, it waits in between for the file "proceed".
id=0
next() { read -r request; id=$((id + 1)); }
reply() { printf '{"jsonrpc":"2.0","id":%d,"result":%s}\n' $id "$1"; }
update() { printf '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"%s",%s}}}\n' "$1" "$2"; }
content='"content":{"type":"text","text":'$1'}'

next; reply '{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}'
next; reply '{"sessionId":"s"}'
next
update agent_thought_chunk "$content"
update tool_call '"toolCallId":"1","title":'"$1"',"status":"in_progress","rawInput":{"command":'"$1"'}'
update tool_call_update '"toolCallId":"1","status":"completed","content":[{"type":"content",'"$content"'}]'
case $request in *'Review pull request'*)
	until [ -e proceed ]; do sleep 0.1; done
	rm proceed
esac
printf '%s\n' "$1" >>notes.txt
update agent_message_chunk "$content"
reply '{"stopReason":"end_turn","usage":{"inputTokens":1200,"outputTokens":34,"totalTokens":1234}}'
