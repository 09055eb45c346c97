/** The explorer's frame: two rows above the view, one below, and the panes around it. */

import { effect } from "@preact/signals";
import { useErrorBoundary, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { ExplorerState } from "../answers.ts";
import type { WidgetProps } from "../kernel/model.ts";
import type { Children } from "../ui/controls.tsx";
import { useWidth } from "../ui/size.ts";
import { classes, messageOf } from "../ui/words.ts";
import { Divider } from "./frame/divider.tsx";
import { Findings } from "./frame/findings.tsx";
import { Foot } from "./frame/foot.tsx";
import { Header } from "./frame/header.tsx";
import { KeyCard, useKeys } from "./frame/keys.tsx";
import { Notices, Status } from "./frame/notices.tsx";
import { Tabs } from "./frame/tabs.tsx";
import type { Host } from "./hosts/host.ts";
import { kernelHost } from "./hosts/kernel.ts";
import { Inspector } from "./inspector/inspector.tsx";
import { PassPane } from "./passes/pane.tsx";
import { currentView } from "./registry.ts";
import { useWorkspace, Workspace, WorkspaceContext } from "./state/workspace.ts";
import "./lines/lines.css";
import "./frame/frame.css";

type Root = { root: HTMLElement };

export const KernelExplorer = ({ root, ...widget }: WidgetProps<ExplorerState> & Root) => (
  <Explorer host={useMemo(() => kernelHost(widget), [])} root={root} />
);

export function Explorer({ host, root }: { host: Host } & Root) {
  const workspace = useMemo(() => new Workspace(host), []);
  useLayoutEffect(() => workspace.dispose, []);
  return (
    <WorkspaceContext value={workspace}>
      <Frame root={root} />
    </WorkspaceContext>
  );
}

function Frame({ root }: Root) {
  const workspace = useWorkspace();
  const { panes } = workspace;
  const frame = useRef<HTMLDivElement>(null);
  useWidth(frame, panes.width);
  useKeys(root);
  function reflect() {
    const { isLoading, wait, scene } = workspace.store;
    root.ariaBusy = String(isLoading.value || !!wait.value || !!workspace.pending.value);
    panes.viewNeedsRoom.value = !!currentView(workspace.store).needsRoom;
    root.dataset.stage = scene.value?.entry.id;
  }
  useLayoutEffect(() => effect(reflect), []); // useSignalEffect would be a frame late.

  const { isWide, showsInspector } = panes;
  const drawer =
    panes.drawer.value === "findings" ? <Findings /> : !isWide && showsInspector && <Inspector />;
  const style = {
    "--irl-passes": panes.showsPasses ? `${panes.size("passes")}px` : "auto",
    "--irl-inspector": `${isWide && showsInspector ? panes.size("inspector") : 0}px`,
    "--irl-drawer": `${panes.size("drawer")}px`,
  };
  return (
    <div
      ref={frame}
      class={classes(
        "frame",
        panes.isNarrow && "narrow-frame",
        panes.isNarrow && panes.isSideTaken.value && panes.showsPasses && "stacked",
      )}
      style={style}
    >
      <Header root={root} />
      <PassPane />
      <Tabs />
      <div class="irl-centre">
        <Panel />
        <Status />
        <Notices />
      </div>
      {isWide && showsInspector && (
        <div class="irl-aside">
          <Divider pane="inspector" />
          <Inspector />
        </div>
      )}
      {drawer && (
        <div class={classes("drawer", `of-${panes.drawer.value}`)}>
          <Divider pane="drawer" />
          {drawer}
        </div>
      )}
      <Foot />
      <KeyCard />
    </div>
  );
}

function Panel() {
  const { store, panes } = useWorkspace();
  const panel = useRef<HTMLDivElement>(null);
  const [{ name, title, Content }, scene] = [currentView(store), store.scene.value];
  useWidth(panel, panes.viewWidth);
  return (
    <div ref={panel} class="irl-panel" role="tabpanel" aria-label={title} data-view={name}>
      <Guard key={name}>{scene && panes.viewWidth.value > 0 && <Content scene={scene} />}</Guard>
    </div>
  );
}

/** A bug in one view leaves the others usable. */
function Guard({ children }: Children) {
  const [error, reset] = useErrorBoundary((thrown) => console.error(thrown));
  if (!error) return children;
  return (
    <div class="irl-status" role="alert">
      This is a bug in irlens. {messageOf(error)}
      <button onClick={reset}>Try again</button>
    </div>
  );
}
