# Generated. Starts skill-migrate-guard.cjs only for what a guarded skill does, and fails closed if that cannot answer.
# A hook reads this file in, with: where the hook stands, the folder that holds `hooks`, and the agent's or command's name.
wire=$1 base=$2 name=$3
session='' turn='' thread=main agent='' event='' tool='' skill='' prompt='' key='' last=''

# Splitting at quotes finds Claude Code's own fields. They come first, and it stops before any that a model could write.
input=$(cat)
set -f
IFS='"'
for word in $input; do
  [ "$last" != : ] || case $key in
    session_id) session=$word ;;
    prompt_id) turn=$word ;;
    agent_id) thread=$word ;;
    agent_type) agent=${word##*:} ;;
    hook_event_name) event=$word ;;
    tool_name) tool=$word; [ "$tool" = Skill ] || break ;;
    skill | command_name) skill=${word#/}; break ;;
    prompt | last_assistant_message | reason) prompt=$word; break ;;
  esac
  key=$last last=$word
done
unset IFS
set +f

state=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/skill-migrate-sessions/$session
owner=project needed='' outside='' title='' policy='' heard='' heard_turn='' doubt=''
umask 077
case $wire in
  home) owner=home ;;
  plugin) owner=plugin-${CLAUDE_PLUGIN_DATA##*[/\\]} ;;
  skill) base=$CLAUDE_PLUGIN_ROOT/../.. name=${CLAUDE_PLUGIN_ROOT##*[/\\]} ;;
esac
policies=$base/hooks/skill-migrate
unchecked=$state/unchecked-$owner

has() { case $1 in *"$2"*) ;; *) return 1 ;; esac; }
record() { { { [ -d "$state" ] || mkdir -p "$state"; } && printf '%s\n' "$2" >>"$1"; } 2>/dev/null; }
typed() { case $event:$prompt in UserPromptSubmit:/*) skill=${prompt#/} && skill=${skill%%[ \\]*} ;; *) false ;; esac; }

# Sets `policy` to the file for a skill's name or alias.
find_policy() {
  path=$1
  while has "$path" :; do path=${path%%:*}/${path#*:}; done
  for policy in "$policies/skills/$path.json" "$policies/installed/$path.json" "$policies/installed/${path%%/*}.json"; do
    [ ! -e "$policy" ] || return 0
    has "$1" : || break
  done
  for policy in "$policies/aliases/$path"/*.json; do
    [ ! -e "$policy" ] || { policy=$policies/skills/${policy##*/}; return 0; }
  done
  policy=''
  return 1
}

case $wire in
  agent) needed=1 outside=refuse title=$name ;;
  skill | command)
    # Frontmatter stands in for the project's settings, which Claude Code does not read from a subfolder.
    if [ -e "$state/wired" ] && [ "$CLAUDE_PROJECT_DIR/.claude" -ef "$base" ]; then exit 0; fi
    [ -n "$turn" ] || { echo "The skill $name is not restricted: its guard needs a newer Claude Code." >&2; exit 1; }
    # It hears every prompt from the skill's invocation on. So in a turn whose start it missed, the skill was invoked.
    heard=$state/heard-$name
    { read -r heard_turn <"$heard"; } 2>/dev/null
    if [ "$heard_turn" = "$turn" ]; then
      name='' heard=''
    elif [ -e "$heard" ] && [ "$event" = UserPromptSubmit ]; then
      typed && has "$prompt " " /$name " && skill=$name
      name=$skill
    else
      find_policy "$name" || policy=$policies/skills/$name.json
    fi
    ;;
  *)
    [ -n "$turn" ] || { typed && name=$skill; }
    if [ "$event" = PreToolUse ] && [ -n "$agent" ] && [ -f "$base/agents/$agent.md" ]; then
      grep -q '^# skill-migrate guard: ' "$base/agents/$agent.md" && needed=1 outside=refuse title=$agent
    fi
    ;;
esac

if [ -n "$skill" ] && [ -z "$policy" ] && [ "$wire" != agent ]; then
  find_policy "$skill" || { [ "$wire" = plugin ] && find_policy "${skill#*:}"; }
  # Only the script can tell what an unusual spelling means, or which installed plugin has an alias.
  case $skill in *[!A-Za-z0-9_.:-]* | *.) doubt=1 ;; esac
  if [ -d "$policies/installed" ] && [ "$tool" = Skill ] && ! has "$skill" :; then doubt=1; fi
  [ ! -d "$policies/installed/${skill%%:*}" ] || doubt=1
fi
if [ -n "$policy" ]; then
  needed=1
  if [ "$wire" = project ] && [ ! -e "$state/wired" ]; then record "$state/wired" ''; fi
fi
if [ -n "$doubt" ] || [ -z "$event" ]; then needed=1; fi

[ ! -f "$state/bound" ] || while read -r by whom action whose; do
  [ "$by" = "$owner" ] || continue
  [ "$event" = PreToolUse ] || needed=1
  if [ "$whom" = "$thread" ] && [ "$outside" != refuse ]; then needed=1 outside=$action title=$whose; fi
done <"$state/bound"
[ -n "$needed$heard" ] || [ -d "$state" ] || exit 0

# Claude Code lets a call through when a hook times out, so the script is stopped long before that.
answer='{}'
[ -z "$needed" ] || answer=$(
  printf %s "$input" | node "$base/hooks/skill-migrate-guard.cjs" --hook "$wire" "$base" "$name" 2>/dev/null &
  script=$!
  (trap 'kill $!; exit' TERM; sleep 20 & wait; kill -9 "$script") >/dev/null 2>&1 &
  wait "$script" 2>/dev/null
  kill $! 2>/dev/null
)
cause="hooks/skill-migrate-guard.cjs is missing, crashed or timed out"
case $answer in
  '{'*'}') cause='' ;;
  '!'*) cause=${answer#?} ;;
  *) command -v node >/dev/null || cause='it needs Node, which is not on the PATH' ;;
esac

# The rest is for when the script fails. It cannot tell a listed call from another, so it objects to all of the skill's.
object() {
  case $title in '' | *[\"\\]*) title='this skill' ;; esac
  reason="The guard cannot check $title: $cause. To end the restriction, send the message 'release skill'. [skill-migrate:failed]"
  case $event:$thread:$1 in
    PreToolUse:main:ask) decision=ask ;;
    PreToolUse:*) decision=deny ;;
    *) printf '%s\n' "$reason" >&2; exit 2 ;;
  esac
  printf '{"hookSpecificOutput":{"hookEventName":"%s","permissionDecision":"%s","permissionDecisionReason":"%s"}}' "$event" "$decision" "$reason"
  exit 0
}
is_another_plugins() {
  [ "$wire" = plugin ] && has "$skill" : && ! has "$owner" "-${skill%%[!A-Za-z0-9_-]*}-" && [ "$owner" != plugin- ] &&
    ! grep -qsF "\"${skill%%:*}\"" "$base/.claude-plugin/plugin.json"
}

# An unchecked restriction is a log: the skill, the cause and the policy, and then the turns that it binds.
log=''
[ ! -e "$unchecked-$thread" ] || log=$(cat "$unchecked-$thread")
if [ -n "$cause" ] && [ -n "$policy" ] && ! is_another_plugins; then
  terms=$(cat "$policy" 2>/dev/null)
  title=${title:-${name:-$skill}}
  if has "$terms" '"confined"' && [ -z "$heard" ]; then object refuse; fi
  if [ "$tool" != Skill ] || ! has "$terms" '"typedOnly"'; then
    record "$unchecked-$thread" "${name:-$skill}\"$cause\"$terms$turn" || object refuse
    [ -z "$heard" ] || log=$(cat "$unchecked-$thread")
    if [ "$event" = PreToolUse ] && has "$terms" '"session"'; then outside=${outside:-ask}; fi
  fi
elif [ -n "$cause" ] && [ -n "$doubt" ] && [ -z "$policy" ]; then
  outside=${outside:-ask} title=${title:-$skill}
fi
# Only now, or a parallel call could find the turn heard and the restriction not yet begun.
[ -z "$heard" ] || { rm -f "$heard"; record "$heard" "$turn"; }

case $event in
  PreToolUse)
    if [ -n "$log" ] && ! has "$answer" '"deny"'; then
      title=${log%%\"*} cause=${log#*\"} cause=${cause%%\"*}
      if has "$log" '"refuse"'; then outside=refuse; else outside=${outside:-ask}; fi
    fi
    if [ -n "$cause" ] && [ -n "$outside" ]; then object "$outside"; fi
    ;;
  SubagentStart)
    for parent in "$unchecked"-*; do
      case $(cat "$parent" 2>/dev/null) in *'"list"'*"$turn" | *'"forksTo"'*"$turn") record "$unchecked-$thread" "$(cat "$parent")" ;; esac
    done
    if [ -n "$cause" ] && grep -qsE '"list"|"forksTo"' "$state/state-2.json"; then record "$unchecked-$thread" "this agent\"$cause\"$turn"; fi
    ;;
  Stop)
    if has "$log" '"dialogue"' && { has "$input" '?' || has "$input" '？'; }; then record "$unchecked-main" asked; fi
    ;;
  UserPromptSubmit)
    case ${prompt%\\n} in
      [Rr]'elease skill') rm -f "$unchecked"-*; [ -z "$cause" ] || rm -f "$state/bound" "$state/state-2.json" ;;
      '<'*) [ -z "$log" ] || record "$unchecked-main" "$turn" ;;
      *) case $log in '' | *"$turn") ;; *asked | *'"session"'*) record "$unchecked-main" "$turn" ;; *) rm -f "$unchecked-main" ;; esac ;;
    esac
    ;;
  SessionEnd)
    case $log in *'"session"'* | *asked) [ "$prompt" = clear ] ;; esac && rm -f "$unchecked"-*
    rm -f "$state/wired" "$state"/heard-*
    rmdir "$state" 2>/dev/null
    ;;
esac
[ -n "$cause" ] || printf %s "$answer"
exit 0
