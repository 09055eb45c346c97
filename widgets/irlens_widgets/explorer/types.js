/** The data that the views get from a host. irlens/session/answers.py explains each field. */

/** @import { Overview, WorkbenchAnswers } from "./workbench/types.js" */

/**
 * A long list of few distinct values: item `i` is `pool[at[i]]`.
 * @template T
 * @typedef {{pool: T[], at: number[]}} Pooled
 */

/**
 * @typedef {{id: string, name: string, passes: string, ops: number, delta: number | null,
 *   kinds: [string, number][], changed: boolean, base: string, previous: string | null,
 *   seconds: number | null, opens: boolean}} StageEntry
 */

/** @typedef {[label: string, sign: string, colour: string, text: string]} Mark */
/** @typedef {Pooled<Mark | null>} Marks  by op */
/** @typedef {{name: string, about: string, depends_on: string, paints: string, is_on: boolean}} Overlay */
/** @typedef {{name: string, state: string, activity: string | null, error: string | null}} Task */
/** @typedef {{name: string, status: string, opens: boolean}} Failure */
/** @typedef {{stages: StageEntry[], failure: Failure | null, note: string, more: boolean}} Inner */
/** @typedef {"error" | "warning" | "note"} Severity */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {Severity} severity
 * @property {string} message
 * @property {string | null} pass_name
 * @property {number | null} stage
 * @property {number | null} line
 * @property {string | null} detail
 * @property {[label: string, words: string][]} below  its evidence, remedies and the like
 * @property {number} at  its op in that stage
 * @property {number | null} input  the input that shows it
 * @property {boolean} followable  whether it can be bisected and reduced
 * @property {number} progress  changes with its Case; 0 while it has none
 */

/** @typedef {"input" | "before" | "after" | "final"} Landmark */

/**
 * @typedef {{title: string, sharded: boolean, stem: string, filesMade: number,
 *   measurements: number, repairs: number, mode: string | null,
 *   pipeline: string, state: "running" | "done" | "broken", error: string | null,
 *   stages: StageEntry[], pending: string[], failure: Failure | null, findings: Finding[],
 *   landmarks: Record<Landmark, string | null>, overlays: Overlay[], task: Task | null,
 *   covered: string[], verified: Record<string, "same" | "differs"> | null,
 *   workbench?: Overview}} Summary
 */

/** @typedef {[tiles: number[], devices: number[][], text: string]} Sharding */
/** @typedef {number | string} Size */
/** @typedef {{grid: Size[], block: Size[], cluster: Size[], shared_memory: Size}} Launch */
/** @typedef {{kind: string, type: string, bytes: number, op: number, cause: string}} Collective */

/** @typedef {"same" | "added" | "changed" | "rewired" | "moved"} Change */
/** @typedef {[label: string, path: string, code: string, inLibrary: boolean]} Frame */
/** @typedef {[length: number, name: string][]} Runs */

/**
 * A stage's text and ops. Op 0 is the module.
 * @typedef {object} Code
 * @property {string[]} lines
 * @property {Pooled<Runs>} runs  the colours of each line
 * @property {number[]} owners  each line's op
 * @property {number[]} starts  each op's line
 * @property {Pooled<string>} names
 * @property {number[]} parents
 * @property {number[][]} operands
 * @property {number[][]} results
 * @property {Pooled<[label: string, path: string, code: string] | null>} sources
 * @property {{frames: Frame[], of: Pooled<number[]>}} stacks  by op, innermost first
 * @property {Pooled<[file: number, line: number][]>} sourceLines  by op, its own line first
 * @property {Record<string, Marks>} overlays
 * @property {{before: string, phases: Pooled<string>, primals: number[]} | null} roles
 * @property {Record<number, string>} functions
 * @property {Record<number, number[][]>} arguments  by op, those of each of its blocks
 * @property {Record<number, number>} callees  by op, the function that it names
 * @property {Record<number, Launch>} launches  by op
 * @property {Pooled<Sharding | null> | null} shardings  by value
 * @property {{names: string[], types: Pooled<string>, ops: number[],
 *   labels: Record<number, string>}} values
 */

/**
 * @typedef {{back: number[], changes: Pooled<Change>, names: Pooled<string>, forward: number[],
 *   fates: Pooled<"kept" | "rewritten" | "replaced" | "removed">}} Links
 */

/**
 * @typedef {{label: string, path: string, numbers: number[], lines: string[], runs: Pooled<Runs>,
 *   note: string, canRead: boolean}} SourceFile
 */

/** @typedef {[start: number, end: number]} Span */

/**
 * @typedef {object} Diff
 * @property {Pooled<"same" | "added" | "removed" | "changed" | "moved">} kinds
 * @property {number[]} left
 * @property {number[]} right
 * @property {Record<number, [Span[], Span[]]>} spans
 * @property {Record<"added" | "removed" | "changed" | "moved", number>} counts
 */

/**
 * @typedef {{svg: string, function: number, ops: number[], leftOut: number, collapsed: boolean,
 *   layout: string, hasSweeps: boolean}} Graph
 */

/**
 * @typedef {{active: Pooled<boolean>, reasons: Pooled<[text: string, blocker: number] | null>,
 *   links: [value: number, back: number, onward: number][], linkOf: Record<number, number>,
 *   results: Record<number, number>, idle: number[]}} Activity
 */

/** @typedef {{inputs: string[], ranges: Record<number, string>, firstBad: number,
 *   nonFinite: number[], notes: string[]}} Values */

/**
 * @typedef {{count: number, kept: number, rows: string[], cells: string[][],
 *   heat: (number | null)[][], cut: boolean}} Value
 */

/** @typedef {[sign: string, pieces: [text: string, name: string][]]} Painted */

/**
 * A Document, and what it is made of.
 * @typedef {{type: "section", title: string, tone: string, shown: string, blocks: Block[],
 *   copies: Record<string, string>, download: [name: string, text: string] | null}} Section
 * @typedef {Section | {type: "sentence", words: string, tone: string, label: string}
 *   | {type: "items", items: string[]} | {type: "code", lines: Painted[], more: number}
 *   | {type: "table", headings: string[], rows: string[][]} | {type: "picture", svg: string}
 *   | {type: "finding", kind: string, severity: Severity, message: string,
 *     below: [label: string, words: string][]}} Block
 */

/**
 * @typedef {{op: number, bytes: number | null, cells: string[], refilled: boolean,
 *   loops: [op: number, words: string][]}} Kept
 * @typedef {{stage: string | null, headline: string, note: string, total: string,
 *   rows: Kept[]}} Tape
 * @typedef {{name: string, bytes: number | null, text: string}} Figure
 * @typedef {{plot: string, best: number | null, checked: string, advice: string,
 *   rows: [cells: string[], status: string, line: string, where: string][]}} Measured
 */

/**
 * @typedef {object} RunAnswers
 * @property {Tape} tape
 * @property {{loops: [words: string, measured: Measured | null][]}} checkpointing
 * @property {{figures: Figure[]}} temporaries
 * @property {{paths: Activity | null}} activity
 * @property {Section} case
 * @property {Section} repaired
 * @property {{collectives: Collective[]}} collectives
 * @property {{text: string}} text
 * @property {{name: string, base64: string}} file
 * @property {Code} code
 * @property {Marks} marks
 * @property {{files: SourceFile[]}} sources
 * @property {SourceFile} source_on_disk
 * @property {Links} links
 * @property {Pooled<string | null>} rules
 * @property {Diff} diff
 * @property {Graph} graph
 * @property {Inner} inner
 * @property {Values} values
 * @property {Value} value
 * @property {{op: number, text: string}} parting
 */

/** @typedef {RunAnswers & WorkbenchAnswers} Answers */
/** @typedef {(activity: string) => void} Tell  hears what the kernel is doing */
/** @typedef {{stage: number, op: number, view: string}} Position */

/**
 * All that the views know of the world. It is about one run, and is replaced with that.
 * @typedef {object} Host
 * @property {boolean} live  whether there are compilers behind it
 * @property {() => boolean} prefersSplit  a diff side by side, however narrow
 * @property {() => Summary} summary
 * @property {() => Position} position  where the host wants the explorer to be
 * @property {(position: Position) => void} report  where the user has taken it
 * @property {<K extends keyof Answers>(question: [K, ...(string | number)[]],
 *   signal?: AbortSignal, tell?: Tell) => Promise<Answers[K]>} ask  cached
 * @property {(change: unknown[], signal: AbortSignal, tell: Tell) => Promise<unknown>} change  to
 *   the experiments
 * @property {() => boolean} busy  whether questions are waiting for a running cell
 * @property {() => void} stop  ends the run
 * @property {(task: string, ...about: (string | number)[]) => void} start  long work
 * @property {() => void} cancel  that work
 * @property {EventTarget} events  "summary", "busy", "position", "selection" and "replaced"
 */

export {};
