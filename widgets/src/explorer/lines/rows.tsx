/** A list of rows, of which only those in sight, and the ends of marked text, are in the DOM. */

import { Component, createRef, type ComponentChild, type RefObject } from "preact";
import { classes } from "../../ui/words.ts";
import { MarkedText, type Ends, type Texts } from "./copying.ts";
import { Heights, LINE } from "./heights.ts";

const SPARE = 5;

/** What to bring into sight, once each time that `when` changes. */
export type Target = {
  when: unknown[];
  row: number;
  /** Rows to show with it, if they fit. */
  stretch?: [first: number, last: number];
  /** Selectors of a part of its text, of which the first that matches counts. */
  parts?: string[];
  atTop?: boolean;
};

/** Where a list was left, for when it is shown again. */
export type Memory = { row?: number; when?: unknown[] };

type Props = {
  label: string;
  count: number;
  row: (index: number) => ComponentChild;
  /** The longest row, in characters. */
  columns?: number;
  /** How many texts share the width. They scroll sideways together. */
  panes?: number;
  wraps?: boolean;
  texts?: Texts;
  target?: Target;
  memory?: Memory;
  /** Gets the list itself. */
  handle?: RefObject<Rows | null>;
  /** Hears which rows are the first and the last in sight. */
  onSight?: (first: number, last: number) => void;
};

export class Rows extends Component<Props> {
  #scroller = createRef<HTMLDivElement>();
  #layer = createRef<HTMLDivElement>();
  #marked = new MarkedText(this.#layer);
  #heights = new Heights(0);
  #wrapped = false;
  #memory = this.props.memory ?? {};
  /** The size and the position of the scroller. Reading them while drawing would force a layout. */
  #view = { top: 0, height: 0 };
  #drawn: number[] = [];
  #wanted: Omit<Target, "when"> | null = this.#memory.row
    ? { row: this.#memory.row, atTop: true }
    : null;
  #remark: Ends | null = null;
  // A cell that is off screen has no height until it is scrolled to.
  #observer = new ResizeObserver(() => {
    this.#keepTarget();
    requestAnimationFrame(this.#settle);
  });

  reveal(row: number) {
    this.#wanted = { row };
    this.forceUpdate();
  }

  markAll = () => {
    this.#remark = [
      { index: 0, offset: 0 },
      { index: this.props.count - 1, offset: Infinity },
    ];
    this.forceUpdate();
  };

  componentDidMount() {
    this.#observer.observe(this.#scroller.current!);
    this.#settle();
  }

  componentDidUpdate() {
    if (this.#remark) this.#marked.mark(...this.#remark);
    this.#remark = null;
    this.#settle();
  }

  componentWillUnmount() {
    this.#observer.disconnect();
  }

  /** A drawer that opens, or lines that wrap, must not hide what was brought into sight. */
  #keepTarget() {
    const [{ target }, { top, height }] = [this.props, this.#view];
    const [first, last] = [top, top + height].map((y) => this.#heights.indexAt(y));
    if (target && !target.atTop && target.row >= first && target.row <= last)
      this.#wanted ??= target;
  }

  #indices() {
    const [{ top, height }, heights, wanted] = [this.#view, this.#heights, this.#wanted];
    const around = (first: number, last: number) =>
      Array.from({ length: last - first + 2 * SPARE + 1 }, (_, offset) => first - SPARE + offset);
    const indices = [
      ...around(heights.indexAt(top), heights.indexAt(top + height)),
      ...(wanted && (this.#wrapped || wanted.parts) ? around(wanted.row, wanted.row) : []),
      ...(this.#remark ?? this.#marked.ends() ?? []).map(({ index }) => index),
    ];
    return [...new Set(indices)]
      .filter((index) => index >= 0 && index < heights.count)
      .sort((a, b) => a - b);
  }

  /** Measure the rows, scroll to what is wanted, and draw again if other rows are due. */
  #settle = () => {
    const [scroller, layer, heights] = [this.#scroller.current, this.#layer.current, this.#heights];
    // While it is hidden, as during a change of theme, it has no size or position to follow.
    if (!scroller?.clientHeight || !layer) return;
    layer.style.width = `${scroller.clientWidth}px`;
    const { scrollTop, clientHeight } = scroller;
    const wasAtEnd =
      scrollTop > 0 && scrollTop + clientHeight >= heights.top(heights.count) + LINE - 1;
    const first = heights.indexAt(scrollTop);
    const past = scrollTop - heights.top(first);
    const rows = this.#wrapped ? ([...layer.children] as HTMLElement[]) : [];
    const isStale = heights.measured(
      rows.map((row) => [Number(row.dataset.row), row.offsetHeight]),
    );
    if (isStale) {
      layer.parentElement!.style.height = `${heights.top(heights.count) + LINE}px`;
      scroller.scrollTop = wasAtEnd ? scroller.scrollHeight : heights.top(first) + past;
    } else if (this.#wanted) this.#scrollTo(this.#wanted, scroller);
    layer.style.setProperty("--irl-scrolled", `${-scroller.scrollLeft}px`);
    const { top } = (this.#view = { top: scroller.scrollTop, height: clientHeight });
    this.#memory.row = heights.indexAt(top + LINE / 2);
    this.props.onSight?.(this.#memory.row, heights.indexAt(top + clientHeight - LINE / 2));
    if (isStale || String(this.#indices()) !== String(this.#drawn)) this.forceUpdate();
  };

  /** It scrolls only if what is wanted is out of sight. */
  #scrollTo({ row, stretch, parts, atTop }: Omit<Target, "when">, scroller: HTMLElement) {
    const [heights, { scrollTop, clientHeight }] = [this.#heights, scroller];
    const fits = stretch && heights.top(stretch[1] + 1) - heights.top(stretch[0]) <= clientHeight;
    const [first, last] = fits ? stretch : [row, row];
    const [top, bottom] = [heights.top(first), heights.top(last + 1)];
    const above = atTop ? 0 : Math.max(0, clientHeight - (bottom - top)) / (fits ? 2 : 3);
    if (atTop || top < scrollTop || bottom > scrollTop + clientHeight)
      scroller.scrollTop = top - Math.floor(above / LINE) * LINE;
    this.#wanted = null;
    if (!parts) return;
    const part = parts
      .map((one) => scroller.querySelector(`[data-row="${row}"] ${one}`))
      .find(Boolean);
    const clip = part?.closest(".irl-clip")?.getBoundingClientRect();
    if (!part || !clip) return void (scroller.scrollLeft = 0);
    const [box, view] = [part.getBoundingClientRect(), scroller.getBoundingClientRect()];
    const left = box.left - clip.left + scroller.scrollLeft;
    if (box.left < clip.left || box.right > clip.right - LINE)
      scroller.scrollLeft = left + box.width < clip.width - LINE ? 0 : left - clip.width / 3;
    if (box.bottom > view.bottom) scroller.scrollTop += box.top - view.top - view.height / 3;
  }

  render({
    label,
    count,
    row,
    columns = 0,
    panes = 1,
    wraps = false,
    texts,
    target,
    handle,
  }: Props) {
    if (handle) handle.current = this;
    if (count !== this.#heights.count || wraps !== this.#wrapped) {
      if (wraps !== this.#wrapped && count === this.#heights.count) this.#keepTarget();
      if (this.#wrapped || wraps) this.#wanted ??= { row: this.#memory.row ?? 0, atTop: true };
      [this.#heights, this.#wrapped] = [new Heights(count), wraps];
    }
    if (target?.when.some((part, at) => part !== this.#memory.when?.[at])) {
      this.#memory.when = target.when;
      if (target.row >= 0) this.#wanted = target;
    }
    const kept = this.#marked.replaceTexts(texts, count);
    this.#remark ??= kept;
    const [heights, drawn] = [this.#heights, (this.#drawn = this.#indices())];
    const size = {
      height: `${heights.top(count) + LINE}px`,
      width: wraps || !columns ? "" : `calc(${columns + 16}ch + ${100 - 100 / panes}%)`,
    };
    return (
      <div
        ref={this.#scroller}
        class={classes("rows", wraps && "wraps")}
        role="group"
        aria-label={label}
        tabIndex={0}
        onScroll={this.#settle}
        onCopy={this.#marked.copy}
      >
        <div class="irl-spacer" style={size}>
          <div ref={this.#layer} class="irl-layer" onMouseDown={this.#marked.begin}>
            {drawn.map((index, at) => (
              <div
                key={index}
                data-row={index}
                style={{
                  marginTop: `${heights.top(index) - heights.top(at && drawn[at - 1] + 1)}px`,
                }}
              >
                {row(index)}
              </div>
            ))}
          </div>
        </div>
      </div>
    );
  }
}
