/**
 * Edits, kept in the browser under a digest of the text that they were made on. So they outlive a
 * reload, a busy kernel and a new one. A text has one edit that is being typed, and any number
 * that were run.
 */

const PREFIX = "irlens-draft:";
const TYPED = "typed";
const MOST_DRAFTS = 40;

/** Only what lies between the first and the last change is stored. */
type Kept = {
  /** How many characters at the start, and at the end, are the original's. */
  head: number;
  tail: number;
  middle: string;
  /** The digest of the edited text once it has been run, else "". */
  ranAs: string;
  time: number;
};

export type Original = { digest: string; text: string };
export type Draft = { text: string; time: number };

const keysOf = (digest = "") =>
  Array.from({ length: localStorage.length }, (_, at) => localStorage.key(at)!).filter((key) =>
    key.startsWith(PREFIX + digest),
  );

const read = (key: string): Kept | null => JSON.parse(localStorage.getItem(key) ?? "null");

const applied = ({ head, tail, middle }: Kept, text: string) =>
  text.slice(0, head) + middle + text.slice(text.length - tail);

/** A browser may allow no storage, or have none left. */
function orElse<Value>(fallback: Value, work: () => Value) {
  try {
    return work();
  } catch {
    return fallback;
  }
}

/** What was being typed on this text, and has not been run. */
export const typedOn = ({ digest, text }: Original) =>
  orElse(null, () => {
    const kept = read(`${PREFIX}${digest}:${TYPED}`);
    return kept && applied(kept, text);
  });

/** Every edit of this text, and every edit of those that were run, the latest first. */
export const editsOf = (original: Original) =>
  orElse([], () => {
    const [texts, drafts] = [new Map([[original.digest, original.text]]), new Map<string, Draft>()];
    for (const [digest, before] of texts)
      for (const kept of keysOf(digest).flatMap((key) => read(key) ?? [])) {
        const text = applied(kept, before);
        if (text !== original.text) drafts.set(text, { text, time: kept.time });
        if (kept.ranAs && !texts.has(kept.ranAs)) texts.set(kept.ranAs, text);
      }
    return [...drafts.values()].sort((a, b) => b.time - a.time);
  });

/** With `ranAs`, the edit has been run and is no longer being typed. Says whether it was stored. */
export function keep(original: Original, text: string, ranAs = "") {
  const most = Math.min(original.text.length, text.length);
  let [head, tail] = [0, 0];
  while (head < most && original.text[head] === text[head]) head++;
  while (tail < most - head && original.text.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const kept: Kept = {
    head,
    tail,
    middle: text.slice(head, text.length - tail),
    ranAs,
    time: Date.now(),
  };
  return orElse(false, () => {
    const start = `${PREFIX}${original.digest}:`;
    localStorage.removeItem(start + TYPED);
    if (text === original.text) return true;
    localStorage.setItem(start + (ranAs || TYPED), JSON.stringify(kept));
    if (keysOf().length > MOST_DRAFTS) dropOne(start + (ranAs || TYPED));
    return true;
  });
}

/** The oldest goes, and of those that have been run first. */
function dropOne(newest: string) {
  const all = keysOf()
    .filter((key) => key !== newest)
    .map((key) => ({ key, ranAs: "", time: 0, ...read(key) }));
  const [oldest] = all.sort((a, b) => Number(!a.ranAs) - Number(!b.ranAs) || a.time - b.time);
  localStorage.removeItem(oldest.key);
}
