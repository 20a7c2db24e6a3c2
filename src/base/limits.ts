/** A file past one of these is refused by name. The manual states them. */
export const LIMITS = {
  fileBytes: 4 * 1024 * 1024,
  frontmatterCharacters: 64_000,
  configCharacters: 256_000,
  yamlDepth: 32,
  yamlAliases: 100,
  jsonDepth: 64,
} as const;
