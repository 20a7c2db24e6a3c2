# @generated: does the job of skill-migrate-guard.sh where PowerShell runs the hooks. That file gives the reasons.
# A hook sets $wire, $base and $name, and reads this file in.
$ErrorActionPreference = 'SilentlyContinue'
# Streams are UTF-8, whatever the console's code page is.
$text = [IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd()
$head = ($text -split '"tool_input"', 2)[0]
function Field($key, $from = $head) { [regex]::Match($from, "`"$key`": ?`"([^`"]*)").Groups[1].Value }
function Lines($file) { Get-Content -LiteralPath $file -Encoding UTF8 }
function Exists($file) { Test-Path -LiteralPath $file }
function Same($one, $other) { [IO.Path]::GetFullPath($one) -eq [IO.Path]::GetFullPath($other) }
function Either { @($args | Where-Object { $_ })[0] }
function Send($stream, $words) { $writer = [IO.StreamWriter]::new($stream); $writer.Write($words); $writer.Close() }
function Answer($json) { Send ([Console]::OpenStandardOutput()) $json; exit 0 }
if (-not "$env:CLAUDECODE$env:CLAUDE_CODE_ENTRYPOINT" -or ($env:COPILOT_CLI -and (Field timestamp))) { exit 0 }

$session, $turn, $prompt, $skill = 'session_id', 'prompt_id', 'prompt', 'command_name' | ForEach-Object { Field $_ }
$kind, $thread = (Either (Field hook_event_name) PreToolUse), (Either (Field agent_id) main)
if ((Field tool_name) -eq 'Skill') { $skill = (Field skill $text) -replace '^/' }
$data = $env:CLAUDE_PLUGIN_DATA -replace '.*[/\\]'
$owner = switch ($wire) { home { $_ } plugin { "$_-$data" } default { 'project' } }
$state = "$(Either $env:CLAUDE_CONFIG_DIR "$HOME/.claude")/skill-migrate-sessions/$session"
$spare = "$([IO.Path]::GetTempPath())skill-migrate-$session"
if (Exists $spare) { $state = $spare }
foreach ($note in Get-ChildItem -LiteralPath $state -Filter taken-*) {
  $mark, $whose = Lines $note.FullName
  if ($whose -and "${turn}:${kind}:$skill|$text".Contains($mark) -and (Same $whose $base)) { exit 0 }
}

if ($wire -eq 'command') {
  $heard = "$state/heard-$env:CLAUDE_PID-$($name -replace ':', '%')"
  $isWired = (Exists "$state/wired") -and $text.Contains("$(Lines "$state/wired")")
  if ($isWired -and (Same "$env:CLAUDE_PROJECT_DIR/.claude" $base)) { $null = New-Item -Force $heard; exit 0 }
  if (Exists $heard) { $name = '' } else { $fallback = 'deny' }
  if ($name -and $kind -eq 'UserPromptSubmit') {
    $lastsTurn = (Lines "$base/hooks/skill-migrate/skills/$($name -replace ':', '/').json") -match '"lasts": ?"turn"'
    if ((Get-Command node) -or $prompt -like 'release skill*' -or $lastsTurn) { $null = New-Item -Force $heard }
  }
}
$isOnlySign = $kind -eq 'UserPromptSubmit' -and ($wire -eq 'command' -or -not $turn)
if ($isOnlySign -and $prompt -match '^/([^ \\]+)') { $name = $skill = $Matches[1] }
$paths = @($skill)
if ($wire -eq 'plugin' -or (Exists "$base/../$($skill -replace ':.*')/.claude")) { $paths += $skill -replace '^.*?:' }
if ($skill -match '[ \\%<>/|?*]|\.$') { $policy = "$base/hooks" }
if ($skill) {
  $files = $paths -replace ':', '/' | ForEach-Object { 'installed', "aliases/$_", "skills/$_.json" }
  $files | ForEach-Object { "$base/hooks/skill-migrate/$_" } | ForEach-Object { if (Exists $_) { $policy = $_ } }
}
if ($policy -and -not ((Lines $policy) -match '"outside": ?"log"')) { $fallback = 'deny' }
$bound = @(Lines "$state/bound") -match "^($([regex]::Escape($owner))|asked) "
if ($kind -eq 'PreToolUse') {
  $bound = $bound -match "^\S+ $thread "
  $agent = Lines "$base/agents/$((Field agent_type) -replace '.*:').md"
  if ($wire -eq 'agent' -or $agent -match '^# skill-migrate guard: ') { $fallback = 'deny' }
  if ($bound -notmatch '^\S+ (\S+ log|main ask) ') { $fallback = 'deny' }
  if ($bound -match '^\S+ main ask ') { $fallback = Either $fallback ask }
}
$isOfSession = $kind -eq 'SessionStart' -or ($kind -eq 'SessionEnd' -and (Exists $state))
if (-not ($fallback -or $policy -or $bound -or $isOfSession -or ($isOnlySign -and $text.Contains('\n/')))) { exit 0 }

$cause = 'it needs Node, or a Claude Code with mods that starts at a trusted project root'
$node = @(Get-Command node -CommandType Application)[0]
if ($node) {
  $words = "$base/hooks/skill-migrate-guard.cjs", '--hook', $wire, $base, "$name", $state, $spare
  $line = $words -replace '\\+$' -replace '"', '\"' -replace '^.*$', '"$&"' -join ' '
  $start = @{ UseShellExecute = $false; RedirectStandardInput = $true; RedirectStandardOutput = $true }
  $run = [Diagnostics.Process]::Start((New-Object Diagnostics.ProcessStartInfo $node.Path, $line -Property $start))
  $output = [IO.StreamReader]::new($run.StandardOutput.BaseStream).ReadToEndAsync()
  Send $run.StandardInput.BaseStream $text
  if ($output.Wait(20000)) { $answer = $output.Result } else { $run.Kill() }
  if ($answer -like '{*}') { Answer $answer }
  $cause = 'hooks/skill-migrate-guard.cjs is missing, crashed or timed out'
  if ($answer -like '!*') { $cause = $answer.Substring(1) }
}
$reason, $mark = "The guard of a restricted skill cannot run: $cause.", '[skill-migrate:failed]'
if ($prompt -like 'release skill*') {
  Get-ChildItem -LiteralPath $state | Where-Object Name -match '^(bound|state|running)' | Remove-Item
} elseif ($fallback -and $policy -and $kind -like 'UserPrompt*') {
  $reason = "This skill was not started, as its guard cannot run: $cause. $mark"
  Answer (ConvertTo-Json @{ decision = 'block'; reason = $reason })
} elseif ($fallback -and $kind -eq 'PreToolUse') {
  if ($thread -eq 'main' -and -not $policy) { $reason += " Send 'release skill' to go on." }
  $verdict = @{ hookEventName = $kind; permissionDecision = $fallback; permissionDecisionReason = "$reason $mark" }
  Answer (ConvertTo-Json @{ hookSpecificOutput = $verdict })
}
exit 0
