/** What the inspector says about an op. */

import { useState } from "preact/hooks";
import { Button } from "../../ui/controls.tsx";
import { Progress } from "../../ui/loading.tsx";
import { classes, item, plural, short } from "../../ui/words.ts";
import { argumentsOf, isLoop, usersOf } from "../ir/arguments.ts";
import { isDerivative, isForwardMode } from "../ir/ops.ts";
import { InColour, lineText } from "../lines/line.tsx";
import { asOp } from "../state/selection.ts";
import type { Scene, Store } from "../state/store.ts";
import { kept, useAnswer, useStore, useWorkspace } from "../state/workspace.ts";
import type { SceneProps } from "../view.ts";
import { Activity } from "./activity.tsx";
import { History } from "./history.tsx";
import { Heading, Link, OpLinks, Part, Snippet, ValueLinks } from "./parts.tsx";
import { Launch, Shardings } from "./placement.tsx";

/** The stage that AD got, by its landmark's id where that holds the same module. */
export function stageBeforeAd(store: Store, { code: { roles } }: Scene) {
  const { before } = store.summary.landmarks;
  return !roles || (before && store.entry(before).base === roles.before) ? before : roles.before;
}

export function AboutOp({ scene }: SceneProps) {
  const store = useStore();
  const { code, op, entry } = scene;
  const { values, roles } = code;
  const name = item(code.names, op);
  const operands = code.operands[op];
  const results = code.results[op];
  const callee = code.callees[op];
  const types = (list: number[]) =>
    list.map((value) => short(item(values.types, value))).join(", ");
  const held = argumentsOf(code, op).map(([value]) => value);
  const primal = roles && isDerivative(code, op) ? roles.primals[op] : -1;
  const toCallee = () => store.jump(callee);
  const toPrimal = () => store.jump(primal, stageBeforeAd(store, scene)!);
  const findings = store.findingsIn(entry).filter(({ at }) => at === op);
  const marks = scene.marked
    .filter(({ overlay }) => overlay.dependsOn !== "findings")
    .flatMap(({ marks }) => [item(marks, op)].filter((mark) => mark !== null));
  return (
    <>
      <Heading title={name}>
        {marks.map((mark) => (
          <InColour mark={mark} look="irl-chip">
            {[mark[0], mark[3]].filter(Boolean).join(": ")}
          </InColour>
        ))}
        {findings.map(({ severity, kind }) => (
          <span class={classes("chip", severity)}>{kind}</span>
        ))}
        {operands.length + results.length > 0 && (
          <code class="irl-signature">
            ({types(operands)}) → {types(results) || "()"}
          </code>
        )}
      </Heading>
      {asOp(scene.picked)?.argument !== undefined && (
        <p class="irl-notice">The arguments differ here, so the selected one is not known.</p>
      )}
      <Source scene={scene} />
      <Activity scene={scene} />
      <Rule scene={scene} />
      {code.launches[op] && <Launch launch={code.launches[op]} />}
      {callee > 0 && (
        <Part title={name.startsWith("enzymexla.") ? "Kernel" : "Function"}>
          <Link name={`@${code.functions[callee]}`} note="go to its body" go={toCallee} />
        </Part>
      )}
      <Shardings code={code} values={op in code.functions ? held : results} />
      <ValueLinks
        title={isLoop(code, op) ? "Carried values" : "Arguments"}
        scene={scene}
        values={held.filter((value) => values.names[value])}
      />
      <ValueLinks title="Operands" scene={scene} values={operands} />
      <ValueLinks
        title="Returned as"
        scene={scene}
        values={results.filter((value) => values.labels[value])}
      />
      <OpLinks title="Users" scene={scene} ops={usersOf(code, results)} />
      {primal > 0 && (
        <Part title="Differentiates">
          <Link name="primal op" note="before AD" go={toPrimal} />
        </Part>
      )}
      <Adjoints scene={scene} />
      <Maker scene={scene} />
      <History scene={scene} at={{ stage: entry.base, op }} />
      <Part title="Text">
        <Snippet>{lineText(scene, code.starts[op])}</Snippet>
      </Part>
    </>
  );
}

export function Adjoints({ scene }: SceneProps) {
  const title = isForwardMode(scene.code) ? "Tangent ops" : "Adjoint ops";
  return <OpLinks title={title} scene={scene} ops={[...scene.adjoints]} />;
}

function Source({ scene: { code, op } }: SceneProps) {
  const isOpen = kept(useWorkspace(), "call stack", () => false);
  const source = item(code.sources, op);
  const frames = item(code.stacks.of, op)
    .map((frame) => code.stacks.frames[frame])
    .filter((frame) => frame !== null);
  return (
    <Part title="Source">
      {source ? (
        <div class="irl-source" title={source[1]}>
          <b>{source[0]}</b>
          {source[2] && <code>{source[2]}</code>}
        </div>
      ) : (
        <p class="irl-muted">This op has no source location.</p>
      )}
      {frames.length > 1 && (
        <details
          class="irl-stack"
          open={isOpen.value}
          onToggle={({ currentTarget }) => (isOpen.value = currentTarget.open)}
        >
          <summary>Call stack, {plural(frames.length, "frame")}</summary>
          <ol>
            {frames.map(([label, path, text, isLibrary]) => (
              <li class={classes(isLibrary && "muted")} title={path}>
                {isLibrary ? label : <b>{label}</b>}
                {text && <code>{text}</code>}
              </li>
            ))}
          </ol>
        </details>
      )}
    </Part>
  );
}

/** For an op of the module that AD got, or an op that was made of one. */
function Rule({ scene: { code, entry, op } }: SceneProps) {
  const store = useStore();
  const { before, after } = store.summary.landmarks;
  const home = before && after && store.entry(before).base;
  const primal =
    entry.base === home ? op : code.roles?.before === home ? code.roles.primals[op] : -1;
  const { value: rules, error } = useAnswer(!!home && primal > 0 && ["rules", home]);
  const rule = rules && item(rules, primal);
  return (
    <Part title="Enzyme's rule">
      {rule && <Snippet>{rule}</Snippet>}
      {error && <p class="irl-muted">It could not be read. {error}</p>}
    </Part>
  );
}

function Maker({ scene: { entry, op } }: SceneProps) {
  const store = useStore();
  const [isAsked, setAsked] = useState(false);
  const maker = useAnswer(isAsked && ["maker", entry.base, op]);
  const ask = () => setAsked(true);
  const upTo = store.summary.stages.slice(0, parseInt(entry.id) + 1);
  if (!store.host.isLive || !upTo.some(({ name, changed }) => name === "patterns" && changed))
    return null;
  return (
    <Part title="Pattern">
      {!isAsked && <Button look="irl-link irl-rest" label="Which pattern made it?" act={ask} />}
      <Progress of={maker} />
      {maker.value && (
        <p>{maker.value.pattern ? <code>{maker.value.pattern}</code> : maker.value.words}</p>
      )}
    </Part>
  );
}
