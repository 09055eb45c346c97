/** The paste form's controls. Open opens what was given last: the text in the box, or a file. */

import { fill, h, icon, messageOf } from "../common/dom.js";
import { BUSY_AFTER_MS, GONE, kernelLine } from "../common/kernel.js";

/** @import { Model } from "../common/kernel.js" */
/** @typedef {{id?: string, state?: string, error?: string, labels?: string[], module?: number}} Outcome */

const PIECE_BYTES = 2_000_000;
const LONGEST_DRAFT = 500_000;
const PASTED = "<pasted>";
const CANCELLED = "Opening was cancelled.";

/** @param {number} bytes */
const size = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

/** @param {{model: Model, el: HTMLElement}} context */
export function render({ model, el }) {
  /** @type {File | null} if it was given after the text */
  let file = null;
  /** The name of what the list of modules is about. */
  let listed = PASTED;
  /** Grows with each Open and Cancel, which end the sending of the one before. */
  let turn = 0;
  /** The request whose outcome is to be shown. */
  let awaited = "";
  /** @type {Map<string, () => void>} */
  const unheard = new Map();

  const kernel = kernelLine(model, el, () => {
    turn++;
    open.disabled = upload.disabled = modules.disabled = true;
    say("error", GONE);
  });
  const draft = model.get("draft");
  const box = h("textarea", {
    rows: 8,
    wrap: "off",
    spellcheck: "false",
    "aria-label": "IR",
    placeholder: "Paste a module, a REPL session, an issue, an error log or a lit test",
    oninput: () => file && take(null),
  });
  box.value = draft.text ?? "";
  const picker = h("input", { type: "file", hidden: true, onchange: picked });
  const open = h("button", { class: "primary", onclick: openGiven }, "Open");
  const upload = h("button", { onclick: () => picker.click() }, "Upload");
  const given = h("span", { class: "given", hidden: true });
  const names = h("datalist", { id: `irl-${Math.random().toString(36).slice(2)}` });
  fill(names, ...model.get("pipelines").map((/** @type {string} */ name) => h("option", {}, name)));
  const pipeline = h("input", {
    list: names.id,
    placeholder: "the input's own",
    value: draft.pipeline ?? "",
  });
  const trust = h("input", { type: "checkbox" });
  const modules = h("select", { onchange: choose });
  const modulesLabel = h("label", { hidden: true }, "Module", modules);
  const status = h("div", { class: "paste-status", role: "status", hidden: true });
  const root = h(
    "div",
    { class: "paste", onchange: keepDraft },
    box,
    h(
      "div",
      { class: "paste-row" },
      ...[open, upload, picker, given],
      h("label", {}, "Pipeline", pipeline),
      names,
      modulesLabel,
      h("label", { title: "Allow passes that write files or load code" }, trust, "Trust it"),
    ),
    status,
  );
  root.classList.add("irlens");

  function keepDraft() {
    const text = box.value.length > LONGEST_DRAFT ? "" : box.value;
    model.set("draft", { text, pipeline: pipeline.value.slice(0, LONGEST_DRAFT) });
    kernel.saveChanges();
  }

  /** @type {(kind: "busy" | "error" | "muted" | "", words?: string) => void} */
  function say(kind, words = "") {
    // While this has anything to say, form.css hides the explorer, which is of an earlier input.
    status.hidden = !kind;
    root.ariaBusy = String(kind === "busy");
    fill(
      status,
      kind === "busy" && h("span", { class: "spinner" }),
      kind === "error" && h("span", { class: "error" }, icon("error")),
      h("span", { class: `activity ${kind}` }, words),
      kind === "busy" && h("button", { "data-key": "cancel", onclick: cancel }, "Cancel"),
    );
    if (words !== GONE) root.dataset.outdated = String(!!kind);
  }

  function cancel() {
    [turn, awaited] = [turn + 1, ""];
    say("muted", CANCELLED);
    kernel.send({ type: "cancel", id: "" });
  }

  /**
   * Resolves when the kernel has it.
   * @type {(activity: string, message: {type: string}, buffers?: ArrayBuffer[]) => Promise<void>}
   */
  const request = (activity, message, buffers) =>
    new Promise((resolve) => {
      const [id, mine] = [(awaited = Math.random().toString(36).slice(2)), turn];
      say("busy", activity);
      const late = setTimeout(() => {
        if (mine === turn && awaited === id && !buffers)
          say("busy", "Waiting for the kernel, which is busy with a cell");
      }, BUSY_AFTER_MS);
      unheard.set(id, () => {
        clearTimeout(late);
        if (mine === turn && awaited === id) say("busy", activity);
        resolve();
      });
      kernel.send({ ...message, id }, buffers);
    });

  /** @param {string} type */
  const opening = (type) => ({
    type,
    pipeline: pipeline.value,
    trust: trust.checked,
    module: modules.length ? modules.selectedIndex : null,
    among: modules.length,
  });

  function choose() {
    turn++;
    request("Opening", opening("choose"));
  }

  async function openGiven() {
    const mine = ++turn;
    const [name, data] = file ? [file.name, file] : [PASTED, new Blob([box.value])];
    if (name !== listed) list({});
    listed = name;
    const [most, begin] = [model.get("most_bytes"), { type: "begin", name }];
    await request("Opening", begin);
    if (mine !== turn) return;
    if (data.size > most)
      return say("error", `${name} has ${size(data.size)}, and irlens reads up to ${size(most)}.`);
    for (let at = 0; at < data.size && mine === turn; at += PIECE_BYTES) {
      try {
        const piece = await data.slice(at, at + PIECE_BYTES).arrayBuffer();
        const activity = `Sending ${name}: ${size(at)} of ${size(data.size)}`;
        if (mine === turn) await request(activity, { type: "piece" }, [piece]);
      } catch (error) {
        return say("error", `Upload ${name} again; it may have changed. ${messageOf(error)}`);
      }
    }
    if (mine === turn) request(`Opening ${name}`, opening("open"));
  }

  /** @param {File | null} chosen */
  function take(chosen) {
    file = chosen;
    given.hidden = !file;
    box.classList.toggle("irl-set-aside", !!file);
    const back = () => (take(null), box.focus());
    fill(
      given,
      file && `${file.name} (${size(file.size)})`,
      file && box.value && h("button", { onclick: back }, "Use the box"),
    );
  }

  function picked() {
    if (!picker.files?.length) return;
    take(picker.files[0]);
    picker.value = ""; // so that the same file can be picked again
    openGiven();
  }

  /** @param {Outcome} outcome */
  function list({ labels = [], module = 0 }) {
    fill(modules, ...labels.map((label, index) => h("option", {}, `${index}: ${label}`)));
    modules.selectedIndex = module;
    modulesLabel.hidden = labels.length < 2;
  }

  /** @param {Outcome} outcome */
  function show(outcome) {
    awaited = "";
    list(outcome);
    if (outcome.error) say("error", outcome.error);
    else if (outcome.state === "cancelled") say("muted", CANCELLED);
    else say("");
  }

  model.on("msg:custom", ({ heard }) => {
    unheard.get(heard)?.();
    unheard.delete(heard);
  });
  model.on("change:outcome", () => {
    const outcome = model.get("outcome");
    if (outcome.id === awaited) show(outcome);
  });
  show(model.get("outcome"));
  el.append(root);
  return () => root.remove();
}
