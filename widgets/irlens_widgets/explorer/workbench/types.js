/** The workbench's data. irlens/session/workbench/answers.py explains each field. */

/** @import { Code, Diff, Section, Severity } from "../types.js" */

/**
 * @typedef {{id: string, key: number, name: string, about: string,
 *   kind: "first" | "named" | "unnamed" | "other"}} Branch
 * @typedef {{key: number, shown: string, branches: Branch[], undoes: string | null,
 *   against: string | null}} Overview
 * @typedef {{line: number, severity: Severity, message: string}} Fault
 * @typedef {{text: string, digest: string, faults: Fault[], rest: number}} Editable
 * @typedef {{name: string, passes: string, origin: number | null, on: boolean, typed?: boolean,
 *   stage: number | null, patterns: string[]}} Step
 * @typedef {{steps: Step[], leftOut: string[]}} Pipeline
 * @typedef {{passes: string[], patterns: string[]}} Choices
 * @typedef {{codes: [Code, Code], diff: Diff}} SideBySide
 * @typedef {{names: (string | null)[], counts: [string, number][]}} Fired
 * @typedef {{sides: [step: string, stage: number, ops: number, failed: boolean][],
 *   differs: boolean, isIdle: boolean}} Aligned
 * @typedef {{rows: Aligned[], parting: number | null, summary: string}} Compared
 */

/**
 * @typedef {object} WorkbenchAnswers
 * @property {{script: string}} editor
 * @property {Editable} editable
 * @property {Pipeline} pipeline
 * @property {Choices} choices
 * @property {{text: string}} recipe
 * @property {{name: string, base64: string}} saved
 * @property {{rows: [name: string, kind: string, ops: number][], summary: string}} applicable
 * @property {SideBySide} effect
 * @property {Fired} fired
 * @property {{pattern: string | null, words: string | null}} maker
 * @property {{rows: [stage: string, count: number][], summary: string}} found
 * @property {Compared} compared
 * @property {SideBySide} compared_row
 * @property {{row: number | null, words: string}} compared_values
 * @property {{rows: Section, summary: string}} releases
 */

export {};
