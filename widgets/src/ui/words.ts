/** Small helpers for what is written on the screen. */

import type { Pooled } from "../answers.ts";

export const item = <Item>(list: Pooled<Item>, index: number) => list.pool[list.at[index]];

export const plural = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const signed = (change: number) =>
  (change < 0 ? "−" : "+") + Math.abs(change).toLocaleString("en");

export const duration = (seconds: number) =>
  seconds < 1
    ? `${Math.max(1, Math.round(seconds * 1000))}\u00a0ms`
    : `${seconds.toFixed(1)}\u00a0s`;

export const capital = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

/** An op's name or a type, without what nearly all of them have. */
export const short = (text: string) =>
  text.replace(/^tensor<(.*)>$/, "$1").replaceAll("stablehlo.", "");

/** Whether a text in lower case holds every word that was typed into a search box. */
export const holdsWords = (text: string, query: string) =>
  query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);

/** The classes that apply, each with our prefix. */
export const classes = (...names: (string | false | null | undefined)[]) =>
  names.flatMap((name) => (name ? `irl-${name}` : [])).join(" ");

/** An error that a second try would meet again. */
export class Final extends Error {}
