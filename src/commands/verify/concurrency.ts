/**
 * Maps with at most `limit` tasks under way, keeping the order. After a failure no new task starts, and the error
 * is thrown once those under way have ended, so that the caller can clean up after them.
 */
export async function mapConcurrently<T, R>(items: T[], limit: number, task: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const errors: unknown[] = [];
  const queue = items.entries();

  async function work(): Promise<void> {
    for (const [index, item] of queue) {
      if (errors.length > 0) return;
      results[index] = await task(item);
    }
  }

  await Promise.all(Array.from({ length: limit }, () => work().catch((error) => errors.push(error))));
  if (errors.length > 0) throw errors[0];
  return results;
}
