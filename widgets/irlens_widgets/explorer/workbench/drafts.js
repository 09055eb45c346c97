/**
 * Edits, kept in the browser under a digest of the text that they were made on. So they outlive a
 * reload, a busy kernel and a new one.
 */

const PREFIX = "irlens-draft:";
const MOST_DRAFTS = 40;

/** @typedef {{head: number, tail: number, middle: string, hasRun: boolean, time: number}} Kept */

/** @type {(key: string) => Kept | null} */
const read = (key) => JSON.parse(localStorage.getItem(key) ?? "null");

/** @type {(digest: string, original: string) => {text: string, hasRun: boolean} | null} */
export function draftOf(digest, original) {
  try {
    const kept = read(PREFIX + digest);
    if (!kept) return null;
    const { head, tail, middle, hasRun } = kept;
    return {
      text: original.slice(0, head) + middle + original.slice(original.length - tail),
      hasRun,
    };
  } catch {
    return null; // The browser allows no storage, which `keepDraft` will tell.
  }
}

/**
 * Only what lies between the first and the last change is stored.
 * @type {(digest: string, original: string, text: string, hasRun?: boolean) => boolean} whether it
 *   could be
 */
export function keepDraft(digest, original, text, hasRun = false) {
  const most = Math.min(original.length, text.length);
  let [head, tail] = [0, 0];
  while (head < most && original[head] === text[head]) head++;
  while (tail < most - head && original.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const middle = text.slice(head, text.length - tail);
  try {
    const isNew = localStorage.getItem(PREFIX + digest) === null;
    localStorage.removeItem(PREFIX + digest);
    if (text === original) return true;
    if (isNew) dropOldest();
    const kept = { head, tail, middle, hasRun, time: Date.now() };
    localStorage.setItem(PREFIX + digest, JSON.stringify(kept));
    return true;
  } catch {
    return false;
  }
}

/** Those that have been run go first. */
function dropOldest() {
  const all = Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => ({ key, hasRun: false, time: 0, ...read(key) }))
    .sort((a, b) => Number(a.hasRun) - Number(b.hasRun) || b.time - a.time);
  for (const { key } of all.slice(MOST_DRAFTS - 1)) localStorage.removeItem(key);
}
