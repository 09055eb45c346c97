/** What a view is. Each has a folder in src/views, and a line in its index.ts. */

import type { FunctionComponent } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { ShownOverlay } from "../answers.ts";
import type { Scene, Store } from "./state/store.ts";
import { useWorkspace } from "./state/workspace.ts";

export type SceneProps = { scene: Scene };
export type Keys = Record<string, (event: KeyboardEvent) => unknown>;

export type View = {
  Content: FunctionComponent<SceneProps>;
  /** Its name on a tab and among the keys. */
  title: string;
  /** Tabs stand in this order. Or the view is a mode of another, and has no tab of its own. */
  tab: number | { modeOf: string };
  key?: string;
  isOffered?: (store: Store) => boolean;
  /** How its lines of IR are shown, if it has any. */
  display?: "full" | "terse";
  /** Which overlays its legend has, if it draws any. */
  overlays?: (overlay: ShownOverlay) => boolean;
  /** Whether the inspector should give way to it. */
  needsRoom?: boolean;
  /** Controls beside the tabs, and items of the Show menu. */
  Tools?: FunctionComponent;
  Options?: FunctionComponent;
};

/** What the search box searches. Positions are numbers that grow in reading order. */
export type Finder = {
  /** Changes when the text does. */
  subject: unknown;
  /** The query is in lower case. */
  find: (query: string) => number[];
  here: number;
  go: (position: number) => void;
};

export type ViewActions = {
  /** By `event.key` in lower case, after `ctrl+` for a chord. */
  keys?: Keys;
  /** What to search, if not the stage's lines. */
  finder?: Finder;
  /** Whether letters are meant as text, and so as no command. */
  awaitsText?: boolean;
};

/** At most one component of a view calls this. */
export function useViewActions(own: ViewActions) {
  const { actions } = useWorkspace();
  useLayoutEffect(() => {
    actions.value = own;
    return () => void (actions.peek() === own && (actions.value = {}));
  });
}

/** The position after or before `here`, round the end. With no direction, `here` itself counts. */
export const following = (positions: number[], here: number, direction: -1 | 0 | 1) =>
  direction < 0
    ? (positions.findLast((at) => at < here) ?? positions.at(-1))
    : (positions.find((at) => at >= here + direction) ?? positions.at(0));
