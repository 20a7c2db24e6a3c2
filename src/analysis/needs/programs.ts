const words = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

/** Programs whose first argument chooses what they do. */
export const WITH_SUBCOMMANDS = words(`
  apt apt-get aws az brew bun bundle bunx cargo claude composer conda dart deno docker dotnet flutter gcloud gem gh git glab go
  gradle helm just kubectl make mix mvn npm npx pip pip3 pipx pnpm podman poetry rails rake rustup swift systemctl
  terraform uv uvx vercel wrangler yarn`);

/** Programs that run the script which they are given. */
export const INTERPRETERS = words('bash node perl php powershell pwsh python python3 ruby sh ts-node tsx zsh');

/** The shell's own words, and others that touch no file. They need Bash, but no rule. */
export const NEED_NO_RULE = words(
  ': [ basename break cd continue dirname echo exit false printf pwd read set sleep test tr true which',
);

const OTHERS = words(`
  awk biome black cat chmod cmake cp curl cut date diff du eslint ffmpeg find grep head java jest jq kill ln ls lsof mkdir mv
  mypy mysql pandoc playwright prettier ps psql pytest rg rm rsync ruff scp sed semgrep shellcheck sort sqlite3 ssh sudo tail
  tar tee touch tree tsc uniq unzip vitest wc wget xargs xcodebuild yq zip`);

/** Whether text that begins with this word is likely to be a command, where nothing else says so. */
export function isWellKnownProgram(word: string): boolean {
  return WITH_SUBCOMMANDS.has(word) || INTERPRETERS.has(word) || OTHERS.has(word);
}
