/** What the tables share: their frame, and requests whose errors show. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { BUSY } from "../kernel/model.ts";
import type { Requests } from "../kernel/requests.ts";
import type { Children } from "../ui/controls.tsx";
import { download } from "../ui/files.ts";
import { messageOf } from "../ui/words.ts";
import "./tables.css";

type SheetProps = Children & {
  header: ComponentChildren;
  footer: ComponentChildren;
  problem: string;
};

export const Sheet = ({ header, footer, problem, children }: SheetProps) => (
  <div class="irl-sheet">
    <div class="irl-header">{header}</div>
    <div class="irl-sheet-body">{children}</div>
    <footer>
      {footer}
      {problem && (
        <p class="irl-warning" role="status">
          {problem}
        </p>
      )}
    </footer>
  </div>
);

export function useKernel(requests: Requests<unknown>) {
  const [error, setError] = useState("");
  const attempt = (work: Promise<unknown>) =>
    work.then(
      () => setError(""),
      (error) => setError(messageOf(error)),
    );
  return {
    problem: requests.gone.value || (requests.isBusy.value ? BUSY : error),
    send: (...question: unknown[]) => attempt(requests.change(question)),
    save: (name: string, ...question: unknown[]) =>
      attempt(requests.ask<string>(question).then((text) => download(name, text))),
  };
}
