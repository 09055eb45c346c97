/** The inspector: all about the selection or, with none, about the step. */

import { Delta } from "../../ui/controls.tsx";
import { duration, item, plural, short } from "../../ui/words.ts";
import { isLoop, positionOf, usersOf } from "../ir/arguments.ts";
import type { SourceLine } from "../ir/source_lines.ts";
import { useSourceFiles } from "../lines/source_pane.tsx";
import { asOp, asSourceLine } from "../state/selection.ts";
import { useStore } from "../state/workspace.ts";
import type { SceneProps } from "../view.ts";
import { Activity, IdleArguments } from "./activity.tsx";
import { History } from "./history.tsx";
import { AboutOp, Adjoints } from "./op.tsx";
import { FirstRows, Heading, Link, OpLinks, Part, Snippet, ValueLinks } from "./parts.tsx";
import { Shardings } from "./placement.tsx";
import "./inspector.css";

export function Inspector() {
  const store = useStore();
  const scene = store.scene.value;
  const line = scene && asSourceLine(scene.picked);
  const AboutOpOrStep = scene && scene.op > 0 ? AboutOp : AboutStep;
  const About = scene?.argument.length ? AboutArgument : AboutOpOrStep;
  const subject = `${store.key} ${scene?.entry.id} ${JSON.stringify(scene?.picked)}`;
  return (
    <div class="irl-inspector" role="group" aria-label="Inspector" tabIndex={0}>
      <div key={subject} class="irl-parts">
        {scene && (line ? <AboutLine scene={scene} at={line} /> : <About scene={scene} />)}
      </div>
    </div>
  );
}

function AboutStep({ scene }: SceneProps) {
  const { id, name, ops, seconds, passes, kinds, changed, previous, delta } = scene.entry;
  const cost = [previous && !changed && "unchanged", !!seconds && duration(seconds)];
  const facts = [`stage ${id}`, plural(ops, "op"), ...cost];
  const [lost, isCompared] = [asOp(scene.picked), delta !== null];
  const tally = ([kind, count]: [string, number]) => (
    <div class="irl-tally">
      <code>{short(kind)}</code>
      {isCompared ? <Delta by={count} /> : count}
    </div>
  );
  return (
    <>
      <Heading title={name}>
        <span class="irl-signature">{facts.filter(Boolean).join(" · ")}</span>
      </Heading>
      {lost && <p class="irl-notice">What is selected is not in this stage.</p>}
      {lost && <History scene={scene} at={lost} />}
      <Adjoints scene={scene} />
      <IdleArguments scene={scene} />
      <Part title={isCompared ? "Change in ops" : "Commonest ops"}>
        <FirstRows items={isCompared || !previous ? kinds : []} row={tally} />
      </Part>
      <Part title="Pipeline">
        {passes && <Snippet>{passes.replaceAll(",", ",\u200b")}</Snippet>}
      </Part>
    </>
  );
}

function AboutArgument({ scene }: SceneProps) {
  const store = useStore();
  const { code, op, argument } = scene;
  const [[value], { names, labels, types }] = [argument, code.values];
  const position = positionOf(code, value);
  const users = usersOf(code, argument);
  const isCarried = isLoop(code, op);
  const holder = op in code.functions ? `@${code.functions[op]}` : short(item(code.names, op));
  const passedBy = (user: number) => (
    <ValueLinks scene={scene} values={code.operands[user]?.slice(position, position + 1) ?? []} />
  );
  return (
    <>
      <Heading title={[names[value], labels[value]].filter(Boolean).join(" ")}>
        <code class="irl-signature">{short(item(types, value))}</code>
      </Heading>
      <Part title={isCarried ? "Carried by" : "Argument of"}>
        <Link name={holder} note={`position ${position}`} go={() => store.jump(op)} />
      </Part>
      {isCarried && <Part title="Starts as">{passedBy(op)}</Part>}
      {isCarried && <Part title="Next iteration">{passedBy(code.parents.lastIndexOf(op))}</Part>}
      <Shardings code={code} values={[value]} />
      <Part title="Users">
        <OpLinks scene={scene} ops={users} />
        {!users.length && <p class="irl-muted">Nothing uses it.</p>}
      </Part>
      <Activity scene={scene} />
    </>
  );
}

function AboutLine({ scene, at }: SceneProps & { at: SourceLine }) {
  const { code, entry, adjoints, primals } = scene;
  const { value: files, error } = useSourceFiles();
  const file = files?.[at.file];
  if (!file) return <p class="irl-error">{error}</p>;
  const text = file.lines[file.numbers.indexOf(at.line)]?.trim();
  return (
    <>
      <Heading title={`${file.label}:${at.line}`} hint={file.path}>
        <span class="irl-signature">
          {plural(adjoints.size + primals.size, "op")} in stage {entry.id}
        </span>
      </Heading>
      <Part title="Source">{text && <Snippet>{text}</Snippet>}</Part>
      <OpLinks title={code.roles ? "Primal ops" : "Ops"} scene={scene} ops={[...primals]} />
      <Adjoints scene={scene} />
    </>
  );
}
