// Properties run on a fixed seed. `FUZZ_SECONDS=40 npm test -- properties` gives each that long on a random one.
import fc from 'fast-check';

const { FUZZ_SECONDS, SEED } = process.env;

/** Declares a test that `check` holds for values of `arbitraries`. A failure prints the `SEED` that repeats it. */
export function property(test, name, arbitraries, check, { runs = 500 } = {}) {
  const effort = FUZZ_SECONDS
    ? { numRuns: Number.MAX_SAFE_INTEGER, interruptAfterTimeLimit: 1000 * Number(FUZZ_SECONDS) }
    : { numRuns: runs, seed: 1 };
  test(name, () => {
    let cases = 0;
    const counted = (...values) => {
      cases++;
      check(...values);
    };
    fc.assert(fc.property(...arbitraries, counted), {
      ...effort,
      ...(SEED && { seed: Number(SEED) }),
      includeErrorInReport: true,
    });
    if (FUZZ_SECONDS) console.error(`${cases} cases: ${name}`);
  });
}

/** Text that is glued together from these pieces. */
export const glued = (pieces, maxLength = 12) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((parts) => parts.join(''));
