# @generated: starts the guard with Node if an event needs it. A hook gives: its kind, the folder above `hooks`, a name.
{ # One block, so that nothing of a damaged file runs.
wire=$1 base=$2 name=$3 owner=project session=unknown thread=main event=PreToolUse
turn='' agent='' tool='' skill='' prompt='' key='' last='' policy='' needed='' fallback=''; input=$(cat)
[ -n "$CLAUDECODE$CLAUDE_CODE_ENTRYPOINT" ] || exit 0 # Other agents run these hooks too.
# Splitting at quotes finds the client's own fields. They come first, and it stops before any that a model could write.
set -f; IFS='"'; for word in $input; do
  [ "${last% }" != : ] || case $key in
    session_id) session=$word ;; prompt_id) turn=$word ;; hook_event_name) event=$word ;;
    agent_id) thread=$word ;; agent_type) agent=${word##*:}.md ;;
    timestamp) [ -z "$COPILOT_CLI" ] || exit 0 ;; # Copilot or Claude Code may inherit the other's variables.
    tool_name) tool=$word; [ "$tool" = Skill ] || break ;;
    skill | command_name) skill=${word#/}; break ;;
    prompt | last_assistant_message) prompt=$word; break ;;
  esac
  key=$last last=$word
done
set +f; unset IFS; umask 077; [ "$OS" != Windows_NT ] || HOME=${USERPROFILE:-$HOME}
state=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/skill-migrate-sessions/$session
spare=${TMPDIR:-/tmp}/skill-migrate-$session; [ ! -d "$spare" ] || state=$spare
case $wire in home) owner=home ;; plugin) owner=plugin-${CLAUDE_PLUGIN_DATA##*[/\\]} ;;
  skill) wire=command base=$CLAUDE_PLUGIN_ROOT/../.. name=${CLAUDE_PLUGIN_ROOT##*[/\\]} ;; esac
for note in "$state"/taken-*; do # The mod leaves a note for each event that it is dealing with.
  { read -r mark && read -r whose; } 2>/dev/null <"$note" || continue
  case "$turn:$event:$skill|$input" in *"$mark"*) [ ! "$whose" -ef "$base" ] || exit 0 ;; esac
done
# A skill's own hook stands in for the project's settings, which Claude Code does not read in a subfolder, or
# once /cd has moved the transcript. It exists from the skill's invocation on, and names the skill until that is heard.
if [ "$wire" = command ]; then heard=$state/heard-$CLAUDE_PID-$name
  if [ "$CLAUDE_PROJECT_DIR/.claude" -ef "$base" ] && read -r transcript 2>/dev/null <"$state/wired"; then
    case $input in *"$transcript"*) true 2>/dev/null >"$heard"; exit 0 ;; esac; fi
  [ -n "$turn" ] || [ -f "$state/bound" ] || case $input in *'"context_window":'*) ;; # New clients may omit the id too.
    *) echo "The skill $name is not restricted: its guard needs a newer Claude Code." >&2; exit 1 ;; esac
  if [ -e "$heard" ]; then name=''; else needed=1 fallback=deny; fi
  case $event:$name in UserPromptSubmit:?*) terms=$base/hooks/skill-migrate/skills/$(echo "$name" | tr : /).json
    command -v node >/dev/null || [ "${prompt#[Rr]elease skill}" != "$prompt" ] || grep -qs 'lasts": *"turn' "$terms" &&
      { mkdir -p "$state" && true >"$heard"; } 2>/dev/null ;; esac # Without Node, only a release ends a dialogue.
fi
case $event:$prompt in UserPromptSubmit:/*) # No other event tells that hook, or an old client, of a typed skill.
  if [ "$wire" = command ] || [ -z "$turn" ]; then skill=${prompt#/}; skill=${skill%%[ \\]*} name=$skill; fi ;;
  UserPromptSubmit:*) case $wire:$input in command:*'\n/'*) needed=1 ;; esac ;; esac # An editor may put text first.
# A name may begin with its plugin or subfolder. Only the guard knows what an odd one means, or an installed plugin's.
[ -z "$skill" ] || for path in "$skill" "${skill#*:}"; do
  case $path in *[\ \\%\<\>/\|?*]* | *.) policy=$base/hooks ;; esac
  while [ "${path#*:}" != "$path" ]; do path=${path%%:*}/${path#*:}; done
  for file in installed "aliases/$path" "skills/$path.json"; do
    [ ! -e "$base/hooks/skill-migrate/$file" ] || policy=$base/hooks/skill-migrate/$file
  done
  [ "$wire" = plugin ] || [ -d "$base/../${skill%%:*}/.claude" ] || break
done
if [ -n "$policy" ]; then needed=1; grep -qsE '"outside": ?"log"' "$policy" || fallback=deny; fi
if [ "$wire" = agent ] || [ -f "$base/agents/$agent" ]; then # Without grep, every agent counts as guarded.
  [ "$wire" = agent ] || grep -q '^# skill-migrate guard: ' "$base/agents/$agent" 2>/dev/null
  case $?:$event in 1:*) ;; *:PreToolUse) needed=1 fallback=deny ;; esac
fi
# The guard lists in `bound` which threads are restricted, and which calls wait for a yes.
[ ! -f "$state/bound" ] || while read -r by whom outside _; do case $event:$by:$whom:$outside in
  "PreToolUse:$owner:$thread:log") needed=1 ;;
  "PreToolUse:$owner:main:ask") [ "$thread" != main ] || needed=1 fallback=${fallback:-ask} ;;
  "PreToolUse:$owner:$thread:"*) needed=1 fallback=deny ;;
  *ToolUse*) case $event:$by:$input in Post*:asked:*"$whom"* | Post*:"$owner":*backgroundTaskId*) needed=1 ;; esac ;;
  *":$owner:"*) needed=1 ;;
esac; done <"$state/bound"
case $event in SessionStart) needed=1 ;; SessionEnd) [ ! -d "$state" ] || needed=1 ;; esac; [ -n "$needed" ] || exit 0
# Claude Code lets a call through when a hook times out, so Node is stopped long before that.
script=$base/hooks/skill-migrate-guard.cjs cause='hooks/skill-migrate-guard.cjs is missing, crashed or timed out'
answer=$(printf %s "$input" | node "$script" --hook "$wire" "$base" "$name" "$state" "$spare" 2>/dev/null & node=$!
  (trap 'kill $!; exit' TERM; sleep 20 & wait; kill -9 "$node") >/dev/null 2>&1 & wait "$node"; kill $!) 2>/dev/null
case $answer in '{'*'}') printf %s "$answer"; exit 0 ;; '!'*) cause=${answer#?} ;; esac
command -v node >/dev/null || cause='it needs Node, or a Claude Code with mods that starts at a trusted project root'
reason="The guard of a restricted skill cannot run: $cause." mark='[skill-migrate:failed]'
case $event:$fallback:$policy:$prompt in
  UserPromptSubmit:*:[Rr]'elease skill'*) rm -f "$state/bound" "$state/state-2.json" "$state"/running-* ;;
  UserPrompt*:deny:[!:]*) echo "This skill was not started, as its guard cannot run: $cause. $mark" >&2; exit 2 ;;
  PreToolUse:[ad]*) [ "$thread:$policy" != main: ] || reason="$reason Send 'release skill' to go on."
    printf '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"%s",' "$fallback"
    printf '"permissionDecisionReason":"%s"}}' "$reason $mark" ;;
esac
exit 0; }
