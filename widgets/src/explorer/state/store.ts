/** Where the user is in one run: the stage, the view and the selection, and the Scene they make. */

import { batch, computed, effect, signal, untracked, type Signal } from "@preact/signals";
import type { Code, ShownFinding, StageEntry } from "../../answers.ts";
import { messageOf } from "../../ui/words.ts";
import type { Host, HostState } from "../hosts/host.ts";
import { positionOf } from "../ir/arguments.ts";
import { Overlays, type Marked } from "./overlays.ts";
import { fetchDiff, prefetch } from "./prefetch.ts";
import { litIn, Selection, type Lit, type Picked } from "./selection.ts";
import { StageList } from "./stages.ts";
import { Tasks } from "./tasks.ts";

/** A stage whose code has arrived, with the selection carried over to it. */
export type Scene = Lit & {
  entry: StageEntry;
  code: Code;
  marked: Marked[];
  picked: Picked;
  line: number;
};

const FIRST_REWRITES = 60;

export class Store {
  readonly host;
  readonly key;
  readonly ask;
  readonly state: Signal<HostState>;
  readonly stages = new StageList(computed(() => this.state.value.summary));
  readonly selection = new Selection();
  readonly overlays = new Overlays(this);
  readonly tasks = new Tasks(this);
  readonly stage = signal("0");
  readonly view = signal("code");
  readonly scene = signal<Scene | null>(null);
  /** The diff's left side; null for the stage before. */
  readonly against = signal<string | null>(null);
  /** Which input the values are of. */
  readonly input = signal(0);
  readonly query = signal("");
  /** The message of the finding that was shown last. Its position may change. */
  readonly pursued = signal("");
  readonly error = signal("");
  readonly isLoading = signal(true);
  /** Stops a long wait that the user has asked for. */
  readonly wait = signal<AbortController | null>(null);
  /** What views remember while another is on show. */
  readonly kept = new Map<string, Signal>();
  #tries = signal(0);
  #turn = 0;
  #effects: (() => void)[];

  /** The input and the overlays stay as they were in the `previous` run. */
  constructor(host: Host, state: HostState, previous?: Store) {
    this.host = host;
    this.key = state.workbench?.key ?? 0;
    this.state = signal(state);
    this.ask = host.askerFor(this.key);
    this.followHost(true);
    this.input.value = previous?.input.peek() ?? 0;
    this.overlays.toggled.value = previous?.overlays.toggled.peek() ?? [];
    // A task's progress changes the summary many times a second, and no scene.
    const facts = computed(
      () =>
        `${this.summary.state} ${this.summary.profiles} ${this.summary.findings.map(({ message }) => message)}`,
    );
    const stageCount = computed(() => this.summary.stages.length);
    const { stage, selection, overlays, input } = this;
    const inputs = [
      facts,
      stage,
      selection.picked,
      selection.line,
      overlays.toggled,
      overlays.arrivals,
      input,
      this.#tries,
    ];
    this.#effects = [
      effect(() => {
        for (const one of inputs) one.value;
        untracked(() => void this.#load());
      }),
      effect(() => (stageCount.value, this.view.value, this.#prefetch())),
      effect(() => this.#report()),
      effect(() => this.tasks.deliver(this.summary.filesMade)),
    ];
  }

  dispose() {
    for (const stop of this.#effects) stop();
  }

  get summary() {
    return this.state.value.summary;
  }

  /** Whether there is a profile, or one can be taken. */
  get offersProfile() {
    const { profiles, landmarks } = this.summary;
    return profiles > 0 || (this.host.isLive && landmarks.final !== null);
  }

  entry = (id: string) => this.stages.entry(id);

  complain = (error: unknown) => void (this.error.value = messageOf(error));

  retry() {
    this.error.value = "";
    this.#tries.value++;
  }

  /** Go where the host says. */
  followHost(withSelection: boolean) {
    const { stage, op, view } = this.host.place();
    batch(() => {
      this.stage.value = String(Math.max(0, Math.min(stage, this.summary.stages.length - 1)));
      this.view.value = view;
      if (withSelection) this.selection.set(this.at(op, this.stage.value));
    });
  }

  go(stage: string) {
    batch(() => {
      [this.stage.value, this.error.value] = [stage, ""];
      this.selection.line.value = -1;
    });
  }

  step(direction: 1 | -1, every = false) {
    const next = this.stages.neighbour(this.stage.value, direction, every);
    if (next) this.go(next.id);
  }

  /** An op of a stage, by default of the one on show, as something to select. */
  at(op: number, stage = this.scene.peek()?.entry.id ?? this.stage.peek()) {
    return op > 0 ? { stage: this.entry(stage).base, op } : null;
  }

  /** The op that computes a value or, if it is an argument, the value itself. */
  atValue({ entry, code }: Pick<Scene, "entry" | "code">, value: number) {
    const at = { stage: entry.base, op: code.values.ops[value] };
    const argument = positionOf(code, value);
    return argument < 0 ? at : { ...at, argument };
  }

  /** Show a stage with an op selected, in a way that Backspace undoes. */
  jump(op: number, stage = this.stage.peek(), line = -1) {
    batch(() => {
      this.go(stage);
      this.selection.jump(this.at(op, stage), line);
    });
  }

  showFinding({ stage, at, line, input, message }: ShownFinding) {
    batch(() => {
      [this.pursued.value, this.input.value] = [message, input ?? this.input.value];
      if (stage !== null) this.jump(at, String(stage), (line ?? 0) - 1);
    });
  }

  /** The finding that the user was last at, else the first that has been followed, else the first. */
  get finding(): ShownFinding | undefined {
    const { findings } = this.summary;
    const pursued = findings.find(({ message }) => message === this.pursued.value);
    return pursued ?? findings.find(({ progress }) => progress) ?? findings[0];
  }

  findingsIn({ base }: StageEntry) {
    return this.summary.findings.filter(
      ({ stage }) => stage !== null && this.entry(String(stage)).base === base,
    );
  }

  /** Whether AD gets this stage's module. */
  goesToAd({ base }: StageEntry) {
    const { stages, failure, state } = this.summary;
    const isAd = (index: number) =>
      /^enzyme(-wrap)?$/.test((stages[index + 1] ?? failure)?.name ?? "");
    return state === "done" && stages.some((entry, index) => entry.base === base && isAd(index));
  }

  /** Open or close the stages inside a step. */
  toggleStep(id: string) {
    if (!this.stages.opened.value[id]) return this.openStep(id, FIRST_REWRITES);
    batch(() => {
      this.stages.close(id);
      if (this.against.value?.startsWith(`${id}.`)) this.against.value = null;
      if (this.stage.value.startsWith(`${id}.`))
        this.go(this.entry(id) ? id : String(Number(id) - 1));
    });
  }

  async openStep(id: string, mostRewrites: number) {
    const inner = await this.patiently((signal) =>
      this.ask(["inner", Number(id), mostRewrites], { signal }),
    );
    if (inner) this.stages.open(id, inner);
  }

  /** Wait with a Cancel button on screen. Gives null if that is pressed, or after showing an error. */
  async patiently<Answer>(ask: (signal: AbortSignal) => Promise<Answer>, apology = "") {
    const mine = (this.wait.value = new AbortController());
    try {
      return await ask(mine.signal);
    } catch (error) {
      if (!mine.signal.aborted) this.error.value = apology + messageOf(error);
      return null;
    } finally {
      if (this.wait.peek() === mine) this.wait.value = null;
    }
  }

  /** Any stage, with the same selection as `like`. */
  async sceneOf(id: string, { picked }: Pick<Scene, "picked">): Promise<Scene> {
    const entry = this.entry(id);
    const code = await this.ask(["code", entry.base]);
    const lit = await litIn(this, picked, id, code);
    return { ...lit, entry, code, picked, line: -1, marked: await this.overlays.on(entry, code) };
  }

  async #load() {
    const turn = ++this.#turn;
    const picked = this.selection.picked.value;
    const line = this.selection.line.value;
    this.isLoading.value = true;
    const loading = this.sceneOf(this.stage.value, { picked });
    // The view would ask only once the scene is there. It shows any error itself.
    const entry = this.entry(this.stage.value);
    if (entry && this.view.value === "diff" && !this.against.value)
      fetchDiff(this, entry).catch(() => {});
    const scene = await loading.catch((error) => {
      if (turn === this.#turn) this.complain(error);
    });
    if (turn !== this.#turn) return;
    batch(() => {
      if (scene) this.scene.value = { ...scene, line };
      this.isLoading.value = false;
    });
  }

  /** Gives what stops it. If the user goes to a stage that failed, it is asked for again. */
  #prefetch() {
    const [scene, stop] = [this.scene.value, new AbortController()];
    if (scene && !this.isLoading.value && this.host.isLive)
      untracked(() => prefetch(this, scene.entry.id, stop.signal).catch(() => {}));
    return () => stop.abort();
  }

  /** The traits know no stage inside a step, so there they name the step's input. */
  #report() {
    const [scene, view] = [this.scene.value, this.view.value];
    if (!scene || this.isLoading.value) return;
    const [index, inner] = scene.entry.id.split(".").map(Number);
    this.host.report(
      inner === undefined
        ? { stage: index, op: scene.op, view }
        : { stage: index - 1, op: -1, view },
    );
  }
}
