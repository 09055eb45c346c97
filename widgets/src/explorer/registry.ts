/** The registered views, by the names that the trait `view` has for them. */

import * as registered from "../views/index.ts";
import type { Store } from "./state/store.ts";
import type { View } from "./view.ts";

const placeOf = ({ tab }: View) => (typeof tab === "number" ? tab : Number.MAX_SAFE_INTEGER);

export const VIEWS = Object.entries<View>(registered)
  .sort(([, a], [, b]) => placeOf(a) - placeOf(b))
  .map(([name, view]) => ({
    ...view,
    name,
    tabName: typeof view.tab === "number" ? name : view.tab.modeOf,
  }));

export const currentView = (store: Store) =>
  VIEWS.find(({ name }) => name === store.view.value) ?? VIEWS[0];

export const offeredViews = (store: Store) =>
  VIEWS.filter(({ isOffered }) => isOffered?.(store) ?? true);
