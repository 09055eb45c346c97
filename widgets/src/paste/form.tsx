/** The paste form. Open opens what was given last: the text in the box, or a file. */

import { useId, useRef, useState } from "preact/hooks";
import type { Outcome } from "../answers.ts";
import { BUSY, type WidgetProps } from "../kernel/model.ts";
import { Button, Check, numbered, Select } from "../ui/controls.tsx";
import { Icon, Spinner } from "../ui/icon.tsx";
import { classes, messageOf } from "../ui/words.ts";
import { sendFile, size } from "./sending.ts";
import "./form.css";

/** What only the browser knows: how far sending has come, or how it ended early. */
type OwnStatus = { activity?: string; error?: string; isCancelled?: boolean };

const PASTED = "<pasted>";
const CANCELLED = "Opening was cancelled.";
const NOT_KEPT = "This browser cannot store so much, so a reload would empty the box.";

/** What is typed, kept at each key for as long as the browser's tab lives. */
function useDraft(key: string) {
  const [draft, setDraft] = useState(() => {
    const empty = { text: "", pipeline: "", isKept: true };
    try {
      return (JSON.parse(sessionStorage.getItem(key) ?? "null") as typeof empty) ?? empty;
    } catch {
      return empty; // The browser allows no storage, which the first key will tell.
    }
  });
  function change(news: Partial<typeof draft>) {
    const next = { ...draft, ...news, isKept: true };
    try {
      sessionStorage.removeItem(key);
      sessionStorage.setItem(key, JSON.stringify(next));
    } catch {
      next.isKept = false;
    }
    setDraft(next);
  }
  return [draft, change] as const;
}

export function PasteForm({ model, requests }: WidgetProps<Outcome>) {
  const [draft, changeDraft] = useDraft(model.get("_fallback"));
  const [file, setFile] = useState<File | null>(null);
  const [trust, setTrust] = useState(false);

  const [own, setOwn] = useState<OwnStatus | null>(null);
  const picker = useRef<HTMLInputElement>(null);
  const sending = useRef(new AbortController());
  const listed = useRef(PASTED);
  const outcome = requests.state;
  const gone = requests.gone.value;
  const pipelines = useId();

  async function attempt(work: (signal: AbortSignal) => Promise<void>) {
    sending.current.abort();
    const mine = (sending.current = new AbortController());
    setOwn({ activity: "Opening" });
    try {
      await work(mine.signal);
      if (!mine.signal.aborted) setOwn(null);
    } catch (error) {
      if (!mine.signal.aborted) setOwn({ error: messageOf(error) });
    }
  }

  const among = outcome.labels.length;
  const settings = (module: number | null) => ({ pipeline: draft.pipeline, trust, module, among });

  const open = (given = file) =>
    attempt(async (signal) => {
      const source = given ?? new File([draft.text], PASTED);
      const module = listed.current === source.name ? outcome.module : null;
      listed.current = source.name;
      const tell = (activity: string) => setOwn({ activity });
      await sendFile(requests, source, model.get("most_bytes"), { signal, tell });
      await requests.change(["open", settings(module)], { signal });
    });

  const choose = (module: number) =>
    attempt((signal) => requests.change(["choose", settings(module)], { signal }));

  function cancel() {
    sending.current.abort();
    setOwn({ isCancelled: true });
    requests.change(["cancel"]).catch(() => {}); // That the kernel is gone is shown anyway.
  }

  function onKeyDown(event: KeyboardEvent) {
    const isChord = event.ctrlKey || event.metaKey || event.shiftKey;
    if (event.key !== "Enter" || !(isChord || (event.target as Element).matches("[list]"))) return;
    event.preventDefault();
    event.stopPropagation();
    open();
  }

  function upload({ currentTarget: input }: { currentTarget: HTMLInputElement }) {
    const [chosen] = input.files ?? [];
    if (!chosen) return;
    input.value = ""; // so that the same file can be picked again
    setFile(chosen);
    open(chosen);
  }

  const opening = outcome.isOpening ? `Opening ${listed.current}` : "";
  const status = own ?? { ...outcome, activity: opening };
  const activity = !gone && status.activity && (requests.isBusy.value ? BUSY : status.activity);
  const error = gone || status.error;
  const words = error || activity || (status.isCancelled && CANCELLED);
  return (
    // While it is outdated, form.css hides the explorer, which is of an earlier input.
    <div
      class="irl-paste"
      aria-busy={!!activity}
      data-outdated={!!words && !gone}
      onKeyDown={onKeyDown}
    >
      <textarea
        rows={8}
        wrap="off"
        spellcheck={false}
        aria-label="IR"
        class={classes(file && "set-aside")}
        placeholder="Paste a module, a REPL session, an issue, an error log or a lit test&#10;Ctrl+Enter opens it"
        value={draft.text}
        onInput={({ currentTarget }) => {
          changeDraft({ text: currentTarget.value });
          setFile(null);
        }}
      />
      <div class="irl-paste-row">
        <Button look="irl-go" label="Open" title="Ctrl+Enter" act={!gone && (() => open())} />
        <Button label="Upload" act={!gone && (() => picker.current?.click())} />
        <input ref={picker} type="file" hidden onChange={upload} />
        {file && (
          <span class="irl-given">
            {file.name} ({size(file.size)})
            {draft.text && <button onClick={() => setFile(null)}>Use the box</button>}
          </span>
        )}
        <label>
          Pipeline
          <input
            list={pipelines}
            placeholder="the input's own"
            value={draft.pipeline}
            onInput={({ currentTarget }) => changeDraft({ pipeline: currentTarget.value })}
          />
        </label>
        <datalist id={pipelines}>
          {model.get("pipelines").map((name: string) => (
            <option>{name}</option>
          ))}
        </datalist>
        {outcome.labels.length > 1 && (
          <label>
            Module
            <Select
              label="Module"
              value={outcome.module}
              onChange={choose}
              options={numbered(outcome.labels.map((label, at) => `${at}: ${label}`))}
            />
          </label>
        )}
        <Check
          title="Allow passes that write files or load code"
          isOn={trust}
          toggle={() => setTrust(!trust)}
        >
          Trust it
        </Check>
        {!draft.isKept && <span class="irl-muted">{NOT_KEPT}</span>}
      </div>
      {words && (
        <div class={classes("paste-status", error && "error")} role="status">
          {error ? <Icon name="error" /> : activity && <Spinner />}
          <span class="irl-activity">{words}</span>
          {activity && <button onClick={cancel}>Cancel</button>}
        </div>
      )}
    </div>
  );
}
