/** Computes once for each object, as thousands of skills may share one place or one agent. */
export function cached<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}

const MOST_REMEMBERED = 2000;

/** Computes once for each text, as thousands of files may share one field. The result must not be changed. */
export function cachedByText<Value>(compute: (text: string) => Value): (text: string) => Value {
  const known = new Map<string, Value>();
  return (text) => {
    if (known.size === MOST_REMEMBERED) known.clear();
    const value = known.get(text) ?? compute(text);
    known.set(text, value);
    return value;
  };
}
