/** Where the guard lies, from the folder that holds `agents`. */
export const GUARD_PATH = 'hooks/skill-migrate-guard.cjs';
