/** The search box. A match selects its op, so that every view follows. */

import { useMemo } from "preact/hooks";
import { Icon } from "../../ui/icon.tsx";
import { Progress } from "../../ui/loading.tsx";
import { Menu } from "../../ui/menu.tsx";
import { classes, plural } from "../../ui/words.ts";
import type { Scene, Store } from "../state/store.ts";
import { useAnswer, useStore, useWorkspace } from "../state/workspace.ts";
import { following, type Finder } from "../view.ts";

const linesFinder = (store: Store, { code, entry, op, line }: Scene): Finder => ({
  subject: code,
  find: (query) =>
    code.lines.flatMap((text, at) => (text.toLowerCase().includes(query) ? [at] : [])),
  here: line >= 0 ? line : (code.starts[op] ?? -1),
  go: (at) => store.selection.set(store.at(code.owners[at], entry.id), at),
});

function move({ find, here, go }: Finder, query: string, direction: -1 | 0 | 1) {
  const next = following(query ? find(query.toLowerCase()) : [], here, direction);
  if (next !== undefined) go(next);
}

export function Search() {
  const { store, actions } = useWorkspace();
  const [scene, query] = [store.scene.value, store.query.value];
  const finder = actions.value.finder ?? (scene && linesFinder(store, scene));
  const find = () => (query && finder?.find(query.toLowerCase())) || [];
  const found = useMemo(find, [finder?.subject, query]);
  const position = found.indexOf(finder?.here ?? -1) + 1;
  return (
    <span class={classes("search", query && "in-use")}>
      <Icon name="search" />
      <input
        type="search"
        placeholder="Search"
        title="Search (/)"
        aria-label="Search this stage"
        spellcheck={false}
        value={query}
        onInput={({ currentTarget: { value } }) => {
          store.query.value = value;
          if (finder) move(finder, value, 0);
        }}
        onKeyDown={({ key, shiftKey }) =>
          key === "Enter" && finder && move(finder, query, shiftKey ? -1 : 1)
        }
      />
      <span class="irl-muted" role="status">
        {query && (position ? `${position} of ${found.length}` : `${found.length} found`)}
      </span>
      {query.trim() && store.host.isLive && (
        <Menu label="Search all stages" icon="layers">
          <AllStages query={query} />
        </Menu>
      )}
    </span>
  );
}

function AllStages({ query }: { query: string }) {
  const store = useStore();
  const found = useAnswer(["found", query]);

  async function goTo(stage: string) {
    store.go(stage);
    move(linesFinder(store, await store.sceneOf(stage, { picked: null })), query, 0);
  }

  return (
    <>
      <Progress of={found} />
      {found.value && <p class="irl-muted">{found.value.summary}</p>}
      {found.value?.rows.map(([stage, count]) => (
        <button class="irl-tally" onClick={() => goTo(stage).catch(store.complain)}>
          <span>
            {stage} {store.entry(stage).name}
          </span>
          <span class="irl-muted">{plural(count, "op")}</span>
        </button>
      ))}
    </>
  );
}
