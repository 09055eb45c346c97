/** Draws any Document of irlens/model/document.py. */

import type { CodeNode, Section } from "../../answers.ts";
import { CopyButton, Picture } from "../../ui/controls.tsx";
import { download } from "../../ui/files.ts";
import { Icon } from "../../ui/icon.tsx";
import { classes } from "../../ui/words.ts";
import { useStore } from "../state/workspace.ts";
import "./document.css";

const KINDS: Record<string, string> = { "+": "added", "-": "removed" };
const SIGNS = {
  good: "check",
  warning: "warning",
  error: "error",
  plain: null,
  muted: null,
} as const;

const sentence = (label: string, words: string, tone = "") => (
  <p class={classes(tone)}>
    {label && <span class="irl-muted">{label}: </span>}
    {words}
  </p>
);

/** The lines under a finding. */
export const Below = ({ lines }: { lines: [label: string, words: string][] }) => (
  <div class="irl-below">{lines.map(([label, words]) => sentence(label, words))}</div>
);

const listing = ({ lines, more }: CodeNode) => (
  <>
    <pre tabIndex={0}>
      {lines.map(([sign, pieces]) => (
        <div class={classes("row", KINDS[sign])}>
          {sign}
          {pieces.map(([text, name]) => (
            <span class={classes(name)}>{text}</span>
          ))}
          {"\n"}
        </div>
      ))}
    </pre>
    {more > 0 && sentence("", `${more} more lines`, "muted")}
  </>
);

export function Document({
  section: { title, tone, copies, download: file, blocks },
}: {
  section: Section;
}) {
  const { complain } = useStore();
  const sign = SIGNS[tone];
  return (
    <>
      {(title || file || Object.keys(copies).length > 0) && (
        <div class="irl-section-head">
          {title && (
            <h4 class={classes(sign && tone)}>
              {sign && <Icon name={sign} />} {title}
            </h4>
          )}
          {Object.entries(copies).map(([label, text]) => (
            <CopyButton text={() => text} onError={complain}>
              {label}
            </CopyButton>
          ))}
          {file && <button onClick={() => download(...file)}>Download</button>}
        </div>
      )}
      {blocks.map(drawn)}
    </>
  );
}

function drawn(block: Section["blocks"][number]) {
  switch (block.type) {
    case "section":
      if (block.shown === "always")
        return (
          <section>
            <Document section={block} />
          </section>
        );
      return (
        <details>
          <summary>{block.title}</summary>
          <Document section={{ ...block, title: "" }} />
        </details>
      );
    case "sentence":
      return sentence(block.label, block.words, block.tone);
    case "items":
      return block.items.map((words) => sentence("", words));
    case "code":
      return listing(block);
    case "table": {
      const look = (column: number) => classes(block.numeric.includes(column) && "figure");
      return (
        <table class="irl-table">
          <tr>
            {block.headings.map((cell, at) => (
              <th class={look(at)}>{cell}</th>
            ))}
          </tr>
          {block.rows.map((row) => (
            <tr>
              {row.map((cell, at) => (
                <td class={look(at)}>{cell}</td>
              ))}
            </tr>
          ))}
        </table>
      );
    }
    case "picture":
      return <Picture svg={block.svg} />;
    case "finding":
      return (
        <>
          <p>
            <span class={classes(block.severity)}>{block.kind}</span> {block.message}
          </p>
          <Below lines={block.below} />
        </>
      );
  }
}
