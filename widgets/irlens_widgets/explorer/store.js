/** The explorer's state: the stage, the view and the one selection that all views share. */

import { messageOf } from "../common/dom.js";
import { positionOf } from "./arguments.js";
import { prefetch, selectionIn } from "./scene.js";

/** @import { Selection } from "./scene.js" */
/** @import { SourceLine } from "./source_lines.js" */
/** @import { At } from "./lineage.js" */
/** @import { Code, Collective, Finding, Host, Inner, Marks, Overlay, SourceFile, StageEntry } from "./types.js" */

/**
 * A stage whose code has arrived, with the selection carried over to it.
 * @typedef {Selection & {entry: StageEntry, code: Code, marked: Marked[]}} Scene
 * @typedef {{overlay: Overlay, marks: Marks}} Marked  an overlay that is on
 */

const FIRST_REWRITES = 60;

/** @param {unknown} error */
const isCancellation = (error) => error instanceof DOMException && error.name === "AbortError";

export class Store extends EventTarget {
  /** @type {Map<string, Inner>} the steps that are open, by the index of their stage */
  opened = new Map();
  /** @type {At | SourceLine | null} as it was picked, which outlives stages that lack it */
  picked = null;
  /** @type {(At | SourceLine)[]} */
  trail = [];
  /** @type {Scene | null} */
  scene = null;
  /** @type {string | null} the diff's left side; null for the stage before */
  against = null;
  /** A line to bring into sight when no op is selected, as for a syntax error. */
  line = -1;
  /** Which input the values are of. */
  input = 0;
  /** @type {Set<string>} the overlays that the user has turned on or off */
  toggled = new Set();
  /** @type {AbortController | null} while a step is being opened, or a stage run for an overlay */
  opening = null;
  /** The message of the finding that the Cause view is about. Its position may change. */
  pursued = "";
  /** The number of the file that a task started here will make. */
  awaitedFile = -1;
  /** @type {Collective[] | null} while their list is open */
  collectives = null;
  /** @type {Map<number, SourceFile>} those that the user had us read from disk */
  filesRead = new Map();
  query = "";
  error = "";
  loading = false;
  #turn = 0;
  /** @type {Map<string, StageEntry>} */
  #entries = new Map();

  /** @param {Host} host */
  constructor(host) {
    super();
    this.host = host;
    this.summary = host.summary();
    this.stage = "0";
    this.view = "code";
    this.#index();
    host.events.addEventListener("summary", () => {
      this.summary = host.summary();
      this.#index();
      if (this.summary.state === "running" || this.summary.task?.activity) this.changed();
      else queueMicrotask(() => this.refresh());
    });
    host.events.addEventListener("busy", () => this.changed());
    host.events.addEventListener("position", () => this.obey(false));
    host.events.addEventListener("selection", () => this.obey(true));
  }

  /** The selection, if it is an op or an argument. */
  get anchor() {
    return this.picked && "op" in this.picked ? this.picked : null;
  }

  /** The selection, if it is a line of the user's source. */
  get sourceLine() {
    return this.picked && "file" in this.picked ? this.picked : null;
  }

  #index() {
    for (const entry of this.summary.stages) this.#entries.set(entry.id, entry);
  }

  /** @param {string} id */
  entry = (id) => /** @type {StageEntry} */ (this.#entries.get(id));

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  /** @param {() => void} listener */
  watch(listener) {
    this.addEventListener("change", listener);
  }

  /**
   * Go where the host says.
   * @param {boolean} withSelection
   */
  obey(withSelection) {
    const { stage, op, view } = this.host.position();
    this.stage = String(Math.max(0, Math.min(stage, this.summary.stages.length - 1)));
    this.view = view;
    if (withSelection) this.picked = op > 0 ? { stage: this.entry(this.stage).base, op } : null;
    return this.refresh();
  }

  /** @param {string} stage */
  go(stage) {
    this.stage = stage;
    this.line = -1;
    return this.refresh();
  }

  /** @param {string} view */
  show(view) {
    this.view = view;
    return this.refresh();
  }

  /**
   * @param {number} op
   * @param {string} stage  the stage that `op` is of; the stage on show stays
   */
  select(op, stage = this.scene?.entry.id ?? this.stage) {
    this.picked = op > 0 ? { stage: this.entry(stage).base, op } : null;
    this.line = -1;
    return this.refresh();
  }

  /**
   * Select an op in a way that `back` undoes.
   * @param {number} op
   * @param {string} stage
   */
  jump(op, stage = this.stage) {
    if (this.picked) this.trail.push(this.picked);
    this.stage = stage;
    return this.select(op, stage);
  }

  /**
   * Select the op that computes a value or, if it is an argument, the value itself.
   * @param {number} value
   * @param {Scene | null} scene  the one that `value` is of
   */
  selectValue(value, scene = this.scene) {
    if (!scene) return;
    const at = { stage: scene.entry.base, op: scene.code.values.ops[value] };
    const argument = positionOf(scene.code, value);
    this.picked = argument < 0 ? at : { ...at, argument };
    this.line = -1;
    return this.refresh();
  }

  /** @param {number} value  of the stage on show; `back` undoes this */
  jumpToValue(value) {
    if (this.picked) this.trail.push(this.picked);
    return this.selectValue(value);
  }

  /** @param {SourceLine} line */
  selectLine(line) {
    this.picked = line;
    this.line = -1;
    return this.refresh();
  }

  /** Select nothing, in a way that `back` undoes. */
  clear = () => this.jump(-1);

  back() {
    this.picked = this.trail.pop() ?? this.picked;
    return this.refresh();
  }

  /** @param {Finding} finding */
  showFinding({ stage, at, line, input, message, progress }) {
    if (progress) this.pursued = message;
    this.input = input ?? this.input;
    if (stage === null) return;
    this.jump(at, String(stage));
    this.line = (line ?? 0) - 1;
  }

  /** The position of the finding that the Cause view is about, or -1. */
  followed() {
    const { findings } = this.summary;
    const chosen = findings.findIndex(({ message }) => message === this.pursued);
    return chosen >= 0 ? chosen : findings.findIndex(({ progress }) => progress);
  }

  /**
   * Start a task that ends in a download.
   * @param {string} task
   * @param {number[]} about
   */
  make(task, ...about) {
    this.awaitedFile = this.summary.filesMade + 1;
    this.host.start(task, ...about);
  }

  /**
   * @param {"bisect" | "reduce" | "report"} task
   * @param {number} index  of a finding
   */
  pursue(task, index) {
    this.pursued = this.summary.findings[index].message;
    if (task === "report") this.make(task, index);
    else this.host.start(task, index);
    this.view = "cause";
    this.showFinding(this.summary.findings[index]);
  }

  repair() {
    this.host.start("repair");
    return this.show("repair");
  }

  /**
   * The findings about the module on show.
   * @param {StageEntry} entry
   */
  findingsIn(entry) {
    const here = (/** @type {number | null} */ stage) =>
      stage !== null && this.entry(String(stage)).base === entry.base;
    return this.summary.findings.filter((finding) => here(finding.stage));
  }

  /** The stages in the order of the pass list, with those inside an open step. */
  order() {
    const { stages } = this.summary;
    const inside = (/** @type {string} */ id) => this.opened.get(id)?.stages ?? [];
    return [
      ...stages.flatMap((entry) => [entry, ...inside(entry.id)]),
      ...inside(String(stages.length)),
    ];
  }

  /**
   * The next stage in a direction.
   * @param {1 | -1} direction
   * @param {boolean} every  also stop at steps that changed nothing
   */
  neighbour(direction, every = false) {
    const order = direction > 0 ? this.order() : this.order().reverse();
    const ahead = order.slice(order.findIndex((entry) => entry.id === this.stage) + 1);
    const last = this.summary.stages.at(-1);
    return ahead.find((entry) => every || entry.changed || !entry.previous || entry === last);
  }

  /** @type {(direction: 1 | -1, every?: boolean) => unknown} */
  step = (direction, every) => {
    const next = this.neighbour(direction, every);
    return next && this.go(next.id);
  };

  /**
   * Open or close the stages inside a step.
   * @param {string} id
   */
  async toggle(id) {
    if (this.opened.delete(id)) {
      if (this.against?.startsWith(`${id}.`)) this.against = null;
      if (this.stage.startsWith(`${id}.`))
        this.stage = this.#entries.has(id) ? id : String(Number(id) - 1);
      return this.refresh();
    }
    await this.open(id, FIRST_REWRITES);
  }

  /**
   * @param {string} id
   * @param {number} most  rewrites, if it is a pattern step
   */
  async open(id, most) {
    await this.#attempt(async () =>
      this.showInner(id, await this.#askPatiently(["inner", Number(id), most])),
    );
  }

  /** @type {(id: string, inner: Inner) => void} */
  showInner = (id, inner) => {
    for (const entry of inner.stages) this.#entries.set(entry.id, entry);
    this.opened.set(id, inner);
  };

  /** @returns {Promise<SourceFile[]>} */
  async sourceFiles() {
    const { files } = await this.host.ask(["sources"]);
    return files.map((file, index) => this.filesRead.get(index) ?? file);
  }

  /** @param {number} file */
  async readSource(file) {
    await this.#attempt(async () => {
      this.filesRead.set(file, await this.host.ask(["source_on_disk", file]));
    });
  }

  async toggleCollectives() {
    await this.#attempt(async () => {
      const answer = this.collectives ? null : await this.#askPatiently(["collectives"]);
      this.collectives = answer?.collectives ?? null;
    });
  }

  /**
   * @param {string} id
   * @returns {Promise<Scene>}
   */
  async sceneOf(id) {
    const [entry, picked] = [this.entry(id), this.picked];
    const code = await this.host.ask(["code", entry.base]);
    const selection = await selectionIn(this, picked, id, code);
    const marked = [];
    for (const overlay of this.summary.overlays) {
      const marks = this.isOn(overlay) && (await this.#marks(overlay, entry, code));
      if (marks) marked.push({ overlay, marks });
    }
    return { entry, code, marked, ...selection };
  }

  /** @param {Overlay} overlay */
  isOn = ({ name, is_on }) => is_on !== this.toggled.has(name);

  /** @param {Overlay} overlay */
  toggleOverlay({ name }) {
    if (!this.toggled.delete(name)) this.toggled.add(name);
    return this.refresh();
  }

  /** @type {(overlay: Overlay, entry: StageEntry, code: Code) => Promise<Marks | null>} */
  #marks = async ({ name, depends_on }, entry, code) => {
    if (depends_on === "step" && !entry.changed) return null;
    if (depends_on === "findings" && !this.findingsIn(entry).length) return null;
    if (name in code.overlays) return code.overlays[name];
    if (depends_on === "ad") return this.#lateMarks(name, entry);
    if (depends_on !== "values")
      return this.host.ask(["marks", entry.base, name, -1, this.summary.findings.length]);
    try {
      return await this.#askPatiently(["marks", entry.base, name, this.input]);
    } catch (error) {
      this.toggled.delete(name); // A stage that cannot be run can still be looked at.
      if (!isCancellation(error)) this.error = `Could not show ${name}: ${messageOf(error)}`;
      return null;
    }
  };

  /** Whether AD gets this stage's module. */
  goesToAd(/** @type {StageEntry} */ { base }) {
    const { stages, failure, state } = this.summary;
    const stepAfter = (/** @type {number} */ index) => (stages[index + 1] ?? failure)?.name ?? "";
    const isAd = (/** @type {number} */ index) => /^enzyme(-wrap)?$/.test(stepAfter(index));
    return state === "done" && stages.some((entry, index) => entry.base === base && isAd(index));
  }

  /** @type {Map<string, Marks | null>} null until they have come */
  #late = new Map();

  /** @type {(name: string, entry: StageEntry) => Marks | null} nothing waits for these */
  #lateMarks = (name, entry) => {
    const key = `${name} ${entry.base}`;
    if (!this.#late.has(key) && this.goesToAd(entry)) {
      this.#late.set(key, null);
      this.host.ask(["marks", entry.base, name, -1, this.summary.findings.length]).then(
        (marks) => {
          this.#late.set(key, marks);
          if (marks.pool.some(Boolean)) this.refresh();
        },
        () => this.#late.delete(key), // The inspector asks too, and shows the error.
      );
    }
    return this.#late.get(key) ?? null;
  };

  /** @type {Host["ask"]} with a Cancel button on screen */
  #askPatiently = (question) => {
    this.opening = new AbortController();
    return this.host.ask(question, this.opening.signal).finally(() => (this.opening = null));
  };

  /** Fetch what the state needs, then tell the views and the host. */
  async refresh() {
    const turn = ++this.#turn;
    await this.#attempt(
      async () => {
        const scene = await this.sceneOf(this.stage);
        if (turn !== this.#turn) return;
        this.scene = scene;
        const [index, inner] = this.stage.split(".").map(Number);
        const outside = inner === undefined;
        this.host.report({
          stage: outside ? index : index - 1,
          op: outside ? scene.op : -1,
          view: this.view,
        });
        prefetch(this, () => turn === this.#turn);
      },
      () => turn === this.#turn,
    );
  }

  /**
   * @param {() => Promise<void>} work
   * @param {() => boolean} current
   */
  async #attempt(work, current = () => true) {
    [this.loading, this.error] = [true, ""];
    // What is cached arrives before the next task, and then the old state need not be drawn again.
    const announcement = setTimeout(() => this.changed());
    try {
      await work().finally(() => clearTimeout(announcement));
    } catch (error) {
      if (current() && !isCancellation(error)) this.error = messageOf(error);
    }
    if (!current()) return;
    this.loading = false;
    this.changed();
  }
}
