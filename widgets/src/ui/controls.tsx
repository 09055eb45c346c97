/** The controls that every widget has. */

import type { ButtonHTMLAttributes, ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { copy } from "./files.ts";
import { Icon, type IconName } from "./icon.tsx";
import { classes, signed } from "./words.ts";

export type Children = { children?: ComponentChildren };

const FEEDBACK_MS = 1500;

type IconButtonProps = { icon: IconName; title: string } & Pick<
  ButtonHTMLAttributes,
  "onClick" | "disabled" | "aria-expanded" | "aria-pressed" | "tabIndex"
>;

export const IconButton = ({ icon, title, ...rest }: IconButtonProps) => (
  <button class="irl-quiet" title={title} aria-label={title} {...rest}>
    <Icon name={icon} />
  </button>
);

/** A button. One with no `act` is disabled, and `isOn` makes it one of several choices. */
type Segment = { label: string; act: (() => unknown) | false; isOn?: boolean; title?: string };

export const Button = ({ label, act, isOn, title, look }: Segment & { look?: string }) => (
  <button
    class={look}
    title={title}
    disabled={!act}
    aria-pressed={isOn}
    onClick={() => act && act()}
  >
    {label}
  </button>
);

export const Segments = ({ of }: { of: Segment[] }) => (
  <span class="irl-segments">
    {of.map((one) => (
      <Button {...one} />
    ))}
  </span>
);

type CheckProps = Children & { isOn: boolean; toggle: () => void; title?: string; look?: string };

export const Check = ({ isOn, toggle, title, look, children }: CheckProps) => (
  <label class={look} title={title}>
    <input type="checkbox" checked={isOn} onChange={toggle} />
    {children}
  </label>
);

type SelectProps<Value> = {
  label: string;
  value: Value;
  options: readonly (readonly [value: Value, words: string])[];
  onChange: (value: Value) => void;
};

export function Select<Value>({ label, value, options, onChange }: SelectProps<Value>) {
  return (
    <select
      aria-label={label}
      value={String(value)}
      onChange={({ currentTarget }) => onChange(options[currentTarget.selectedIndex][0])}
    >
      {options.map(([one, words]) => (
        <option value={String(one)}>{words}</option>
      ))}
    </select>
  );
}

/** The options of a Select whose value is a position. */
export const numbered = (labels: string[]) => labels.map((words, at) => [at, words] as const);

type CopyProps = { text: () => string | Promise<string>; onError: (error: unknown) => void };

export function CopyButton({ text, onError, children }: CopyProps & Children) {
  const [isCopied, setCopied] = useState(false);
  async function onClick() {
    try {
      await copy(await text());
    } catch (error) {
      return onError(error);
    }
    setCopied(true);
    setTimeout(() => setCopied(false), FEEDBACK_MS);
  }
  return (
    <button data-stays onClick={onClick}>
      {isCopied ? "Copied" : children}
    </button>
  );
}

/** A change in the number of ops. */
export const Delta = ({ by }: { by: number }) => (
  <span class={classes("delta", by > 0 ? "more" : "fewer")}>{by ? signed(by) : "~"}</span>
);

/** A picture of our own making. Users' text in it was escaped where it was drawn. */
export const Picture = ({ svg }: { svg: string }) => (
  <div class="irl-picture" dangerouslySetInnerHTML={{ __html: svg }} />
);
