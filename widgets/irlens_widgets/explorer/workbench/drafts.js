/**
 * Edits, kept in the browser under a digest of the text that they were made on. So they outlive a
 * reload, a busy kernel and a new one.
 */

const PREFIX = "irlens-draft:";
const MOST_DRAFTS = 40;

/**
 * @typedef {object} Kept
 * @property {number} head  how many characters at the start are the original's
 * @property {number} tail  and at the end
 * @property {string} middle
 * @property {string} ranAs  the digest of the edited text once it has been run, else ""
 * @property {number} time
 */

/** @type {(key: string) => Kept | null} */
const read = (key) => JSON.parse(localStorage.getItem(key) ?? "null");

/**
 * If the edit was run, and then edited further, this is the last text of that series.
 * @type {(digest: string, original: string, since?: number) => {text: string, hasRun: boolean} | null}
 */
export function draftOf(digest, original, since = 0) {
  try {
    const kept = read(PREFIX + digest);
    if (!kept || kept.time <= since) return null;
    const { head, tail, middle, ranAs, time } = kept;
    const text = original.slice(0, head) + middle + original.slice(original.length - tail);
    return { text: (ranAs && draftOf(ranAs, text, time)?.text) || text, hasRun: !!ranAs };
  } catch {
    return null; // The browser allows no storage, which `keepDraft` will tell.
  }
}

/**
 * Only what lies between the first and the last change is stored.
 * @type {(digest: string, original: string, text: string, ranAs?: string) => boolean} whether it
 *   could be
 */
export function keepDraft(digest, original, text, ranAs = "") {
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
    const kept = { head, tail, middle, ranAs, time: Date.now() };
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
    .map((key) => ({ key, ranAs: "", time: 0, ...read(key) }))
    .sort((a, b) => Number(!b.ranAs) - Number(!a.ranAs) || b.time - a.time);
  for (const { key } of all.slice(MOST_DRAFTS - 1)) localStorage.removeItem(key);
}
