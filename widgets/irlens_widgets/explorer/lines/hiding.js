/** Find the types and the attributes in a line of IR, and hide them in a row. */

import { h } from "../../common/dom.js";

/** @import { Span } from "../types.js" */
/** @typedef {{text: string, start: number, end: number, closer: number}} Token */

const TOKEN = /"(?:[^"\\]|\\.?)*"?|\/\/.*|->|[<>]=|[%^@#!]?[\w$.]+|\S/g;
const OPENERS = /** @type {Record<string, string>} */ ({ ")": "(", "]": "[", "}": "{", ">": "<" });

/**
 * A token's `closer` is the position of its closing bracket in this line, or else its own.
 * @param {string} line
 * @returns {Token[]}
 */
function tokensOf(line) {
  /** @type {Token[]} */
  const open = [];
  return [...line.matchAll(TOKEN)].map(({ 0: text, index: start }, position) => {
    const token = { text, start, end: start + text.length, closer: position };
    const last = open.at(-1);
    if (/^[([{<]$/.test(text)) open.push(token);
    else if (last && last.text === OPENERS[text]) {
      last.closer = position;
      open.pop();
    }
    return token;
  });
}

/** @type {(tokens: Token[], at: number) => boolean} whether what follows is no part of a type */
function endsType(tokens, at) {
  const [{ text }, next] = [tokens[at], tokens[at + 1]?.text ?? ""];
  if (text === ",") return /^[%^]/.test(next) || tokens[at + 2]?.text === "=";
  return /^([{})\]=]|attributes|loc)$|^\/\//.test(text);
}

/** @type {(tokens: Token[], at: number) => boolean} */
const endsAttribute = (tokens, at) => /^[,:{})\]]$|^\/\//.test(tokens[at].text);

/**
 * The last token before one that `ends` a stretch, passing over whatever is in brackets.
 * @type {(tokens: Token[], first: number, ends: typeof endsType) => number}
 */
function lastBefore(tokens, first, ends) {
  let at = first + 1;
  while (at < tokens.length && !ends(tokens, at)) at = tokens[at].closer + 1;
  return at - 1;
}

/** @type {(tokens: Token[], at: number) => number} the last token of a type that starts here */
function typeEnd(tokens, at) {
  const { text } = tokens[at];
  return text === ":" || text === "->" ? lastBefore(tokens, at, endsType) : at;
}

/** @type {(tokens: Token[], at: number) => number} likewise, of attributes */
function attributeEnd(tokens, at) {
  const [token, next] = [tokens[at], tokens[at + 1]];
  const pair = `${token.text} ${next?.text}`;
  if (token.text === "{" || pair === "< {") return token.closer;
  if (pair === "attributes {" || pair === "loc (") return next.closer > at + 1 ? next.closer : at;
  const isNamed =
    token.text === "," && /^\w/.test(next?.text ?? "") && tokens[at + 2]?.text === "=";
  return isNamed ? lastBefore(tokens, at, endsAttribute) : at;
}

/**
 * The stretches of a line that are types, or attributes. None holds a value.
 * @param {string} line
 * @param {"types" | "attributes"} kind
 */
function stretches(line, kind) {
  const tokens = tokensOf(line);
  /** @type {Span[]} */
  const spans = [];
  for (let at = 1; at < tokens.length; at++) {
    const last = (kind === "types" ? typeEnd : attributeEnd)(tokens, at);
    if (last > at) {
      const [start, end] = [tokens[at - 1].end, tokens[last].end];
      const previous = spans.at(-1);
      if (tokens.slice(at, last + 1).every(({ text }) => text[0] !== "%")) {
        if (previous?.[1] === start) previous[1] = end;
        else spans.push([start, end]);
      }
      at = last;
    } else if (tokens[at].text !== "(") at = tokens[at].closer;
  }
  return spans;
}

/**
 * Hide parts of a row's text. A part that holds a change or a search's match stays in sight.
 * @param {HTMLElement} row
 * @param {string} line
 * @param {("types" | "attributes")[]} kinds
 */
export function hide(row, line, kinds) {
  const text = row.querySelector(".irl-text");
  if (!text) return row;
  for (const kind of kinds) {
    const pieces = piecesOf(text);
    // From the end, so that splitting a piece leaves the earlier offsets right.
    for (const [start, end] of stretches(line, kind).reverse()) {
      const inside = pieces.filter(({ node, at }) => at < end && at + node.length > start);
      if (inside.some(({ node }) => node.parentElement?.closest("mark"))) continue;
      inside.forEach(({ node, at }, position) => {
        if (at + node.length > end) node.splitText(end - at);
        const part = at < start ? node.splitText(start - at) : node;
        const cover = h("span", { class: "unshown" });
        part.replaceWith(cover);
        cover.append(part);
        if (kind === "attributes" && position === 0)
          cover.before(h("span", { class: "ellipsis", title: line.slice(start, end) }));
      });
    }
  }
  return row;
}

/** @param {Element} text  its text nodes, each with its place in the line */
function piecesOf(text) {
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
  const pieces = [];
  let at = 0;
  for (let node = walker.nextNode(); node instanceof Text; node = walker.nextNode()) {
    pieces.push({ node, at });
    at += node.length;
  }
  return pieces;
}
