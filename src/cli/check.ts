import { EXIT } from './exit.ts';

export async function run(): Promise<number> {
  return EXIT.usage;
}
