/** The pass list while it is edited: switch steps off, move them, add some, and set their options. */

import { fill, h, iconButton, messageOf, plural, signed } from "../../common/dom.js";
import { matching } from "./pipeline_search.js";

/** @import { Choices, Pipeline, Step } from "./types.js" */
/** @import { Workbench } from "./workbench.js" */

/** @param {Workbench} bench */
export function pipelineEditor(bench) {
  const search = h("input", {
    type: "search",
    placeholder: "Find or add a pass or pattern",
    "aria-label": "Find or add a pass or pattern",
    spellcheck: "false",
    oninput: () => ((listsPatterns = false), draw(), list.scrollTo(0, 0)),
  });
  const list = h("div", { class: "steps", role: "group", "aria-label": "Pipeline" });
  const element = h("div", { class: "pipeline-editor", hidden: true }, search, list);
  /** @type {Pipeline | null} as the user has left it, which may be ahead of the kernel */
  let pipeline = null;
  /** @type {Choices | null} */
  let choices = null;
  /** @type {{step: Step, box: HTMLTextAreaElement, form: HTMLElement} | null} whose options are open */
  let options = null;
  /** @type {unknown} the store that `pipeline` is of */
  let fetchedFor = null;
  let [isSending, isOwed, listsPatterns, problem, drawn] = [false, false, false, "", ""];
  /** The step that the user last touched. A new one goes after it. */
  let current = -1;

  /** Changes that come faster than the passes run are sent as one. */
  async function send() {
    draw();
    isOwed = true;
    if (isSending) return;
    isSending = true;
    let isMade = true;
    while (isOwed && isMade && pipeline) {
      isOwed = false;
      const steps = pipeline.steps.map((step) => ({ ...step, patterns: [] }));
      isMade = await bench.change("rearrange", steps, [...pipeline.leftOut]);
    }
    if (isMade && options?.form.contains(document.activeElement)) focusOn(current);
    if (isMade) options = null;
    [isSending, fetchedFor] = [false, null];
    update();
  }

  /** @type {(name: string, isOn: boolean) => void} of a pattern, or a pass wherever it is */
  function switchName(name, isOn) {
    if (!pipeline) return;
    pipeline.leftOut = [...pipeline.leftOut.filter((one) => one !== name), ...(isOn ? [] : [name])];
    send();
  }

  /** @param {string} passes */
  function add(passes) {
    if (!pipeline) return;
    const step = {
      name: passes,
      passes,
      origin: null,
      on: true,
      typed: true,
      stage: null,
      patterns: [],
    };
    pipeline.steps.splice((current = place()), 0, step);
    pipeline.leftOut = pipeline.leftOut.filter((one) => one !== passes);
    [search.value, listsPatterns] = ["", false];
    send();
    focusOn(current);
  }

  /** Where a new step goes: after the one last touched, else after the stage on show. */
  function place() {
    const [steps, stage] = [pipeline?.steps ?? [], parseInt(bench.store.stage)];
    if (current >= 0) return Math.min(current + 1, steps.length);
    return steps.findIndex((step) => step.stage === stage) + 1;
  }

  /** @param {number} index */
  function focusOn(index) {
    const row = list.querySelector(`[data-key="step${index}"]`);
    if (!(row instanceof HTMLElement)) return;
    row.focus({ preventScroll: true });
    const lowest = row.offsetTop + 50 - list.clientHeight;
    list.scrollTop = Math.max(Math.min(list.scrollTop, row.offsetTop - 25), lowest);
  }

  /** @type {(index: number, by: number) => void} */
  function move(index, by) {
    if (!pipeline?.steps[index + by]) return;
    pipeline.steps.splice(index + by, 0, ...pipeline.steps.splice(index, 1));
    current = index + by;
    send();
    focusOn(current);
  }

  /** @param {number} index */
  function pick(index) {
    const step = pipeline?.steps[index];
    if (!step) return;
    current = index;
    draw();
    focusOn(index);
    if (!isSending && step.stage !== null && bench.store.entry(String(step.stage)))
      bench.store.go(String(step.stage));
  }

  /** @param {Step} step */
  function openOptions(step) {
    if (step.patterns.length > 1) {
      listsPatterns = true;
      draw();
      list.scrollTop = 0;
      return search.focus({ preventScroll: true });
    }
    const box = h("textarea", { "aria-label": `Options of ${step.name}`, spellcheck: "false" });
    box.value = step.passes;
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== "Escape") return;
      event.preventDefault();
      event.stopPropagation();
      if (event.key === "Enter") setOptions();
      else ((options = null), pick(current));
    });
    const hint = h("span", { class: "muted" }, "name{key=value other=value}");
    const set = h("button", { class: "go", onclick: setOptions }, "Set");
    const form = h("div", { class: "options" }, box, hint, set);
    options =
      options?.form.isConnected && options.step.passes === step.passes ? null : { step, box, form };
    draw();
    options?.box.focus({ preventScroll: true });
  }

  function setOptions() {
    if (!pipeline || !options) return;
    const passes = options.box.value.trim();
    if (passes === options.step.passes) return ((options = null), pick(current));
    pipeline.steps[current] = { ...options.step, passes, origin: null, typed: false };
    send();
  }

  /** @type {(step: Step, index: number) => HTMLElement[]} */
  function stepRow(step, index) {
    const isOn = step.on && !pipeline?.leftOut.includes(step.name);
    const entry = isSending || step.stage === null ? null : bench.store.entry(String(step.stage));
    const delta = entry?.delta ? signed(entry.delta) : entry?.changed ? "~" : "";
    function toggle() {
      [step.on, current] = [!isOn, index];
      if (step.on) switchName(step.name, true);
      else send();
      focusOn(index);
    }
    const remove = () => (pipeline?.steps.splice(index, 1), send(), focusOn(index));
    /** @param {KeyboardEvent} event */
    function onkeydown(event) {
      const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      if (by) event.altKey ? move(index, by) : pick(index + by);
      else if (event.target !== event.currentTarget) return;
      else if (event.key === " ") toggle();
      else if (event.key === "Enter") ((current = index), openOptions(step));
      else if (event.key === "Delete" && step.origin === null) remove();
      else return;
      event.preventDefault();
      event.stopPropagation();
    }
    const name = step.patterns.length === 1 ? step.patterns[0] : step.name;
    const opens = step.patterns.length > 1 ? plural(step.patterns.length, "pattern") : "Options";
    const row = h(
      "div",
      {
        class: `pass step ${isOn ? "" : "off"}`,
        tabindex: index === Math.max(0, place() - 1) ? 0 : -1,
        title: step.patterns.length > 1 ? opens : step.passes.slice(0, 300),
        "aria-current": index === place() - 1,
        "data-key": `step${index}`,
        onkeydown,
        onclick: ({ target }) => target.closest("input, button") || pick(index),
      },
      h("input", {
        type: "checkbox",
        checked: isOn,
        tabindex: -1,
        "aria-label": name,
        onchange: toggle,
      }),
      h("span", { class: "name" }, name),
      step.origin === null && h("span", { class: "tag" }, "new"),
      h("span", { class: `delta ${Number(entry?.delta) > 0 ? "more" : "fewer"}` }, delta),
      h(
        "span",
        { class: "step-tools" },
        iconButton("up", "Move up (Alt+↑)", () => move(index, -1)),
        iconButton("down", "Move down (Alt+↓)", () => move(index, 1)),
        iconButton("sliders", `${opens} (Enter)`, () => ((current = index), openOptions(step))),
        step.origin === null && iconButton("close", "Remove (Delete)", remove),
      ),
    );
    return options && index === current && options.step.name === step.name
      ? [row, options.form]
      : [row];
  }

  function draw() {
    if (problem) return fill(list, h("p", { class: "error" }, problem));
    if (!pipeline) return fill(list, h("p", { class: "muted" }, "Loading"));
    const query = search.value.trim();
    const after = pipeline.steps[place() - 1]?.name ?? "the input";
    const found = matching(query, listsPatterns, pipeline, choices, { add, switchName, after });
    const back = () => (([search.value, listsPatterns] = ["", false]), draw(), focusOn(current));
    if (!query && !listsPatterns) return fill(list, ...found, ...pipeline.steps.flatMap(stepRow));
    fill(list, h("button", { class: "link rest", onclick: back }, "‹ All steps"), ...found);
  }

  async function update() {
    const { store } = bench;
    const isOpening = element.hidden && bench.editsPipeline;
    element.hidden = !bench.editsPipeline;
    if (isOpening) ((current = -1), search.focus({ preventScroll: true }));
    if (element.hidden || isSending) return;
    if (fetchedFor !== store) {
      fetchedFor = store;
      if (!pipeline) draw();
      try {
        const fetched = await store.host.ask(["pipeline"]);
        if (fetchedFor !== store || isSending) return;
        [pipeline, problem, drawn] = [structuredClone(fetched), "", ""];
        if (!choices) store.host.ask(["choices"]).then(takeChoices, () => {}); // Names can be typed.
      } catch (error) {
        [problem, drawn] = [messageOf(error), ""];
      }
    }
    const state = `${store.stage} ${store.summary.stages.length} ${current}`;
    if (state !== drawn) draw();
    drawn = state;
  }

  /** @param {Choices} all */
  function takeChoices(all) {
    choices = all;
    if (search.value || listsPatterns) draw();
  }

  search.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    const first = list.querySelector("label input, .irl-addition");
    if (search.value && first instanceof HTMLElement) first.focus();
    else focusOn(Math.max(0, place() - 1));
  });
  bench.watch(update);
  return element;
}
