/** All that the explorer knows of the world: a kernel, or the answers in an offline page. */

import type { ReadonlySignal } from "@preact/signals";
import type { Download, Overview, Questions, Summary } from "../../answers.ts";
import type { Asking } from "../../kernel/requests.ts";

/** With the two that the widget and the Workbench answer themselves. */
export interface AllQuestions extends Questions {
  editor: { asked: []; answer: { script: string } };
  saved: { asked: [time: number]; answer: Download };
}

export type Question<Name extends keyof AllQuestions> = [Name, ...AllQuestions[Name]["asked"]];
export type Ask = <Name extends keyof AllQuestions>(
  question: Question<Name>,
  asking?: Asking,
) => Promise<AllQuestions[Name]["answer"]>;

export type Place = { stage: number; op: number; view: string };
export type HostState = { summary: Summary; workbench?: Overview };

/** A run goes by its key, which changes when an experiment is amended. */
export interface Host {
  /** Whether there are compilers behind it. */
  isLive: boolean;
  /** Whether a diff is side by side sooner than usual. */
  prefersSplit: boolean;
  state: ReadonlySignal<HostState>;
  isBusy: ReadonlySignal<boolean>;
  /** Why nothing more can be asked, or "". */
  gone: ReadonlySignal<string>;
  /** Where the host wants the explorer to be. */
  place(): Place;
  onMove(listener: (withSelection: boolean) => void): void;
  /** Where the user has taken it. */
  report(place: Place): void;
  /** Its answers are cached. */
  askerFor(run: number): Ask;
  change(request: unknown[], asking?: Asking): Promise<void>;
}
