/** Find stretches of a line of IR: its types, its attributes, and what a search matches. */

export type Span = [start: number, end: number];
/** `closer` is the position of its closing bracket in this line, or else its own. */
type Token = { text: string; start: number; end: number; closer: number };
type Test = (tokens: Token[], at: number) => boolean;

const TOKEN = /"(?:[^"\\]|\\.?)*"?|\/\/.*|->|[<>]=|[%^@#!]?[\w$.]+|\S/g;
const OPENERS: Record<string, string> = { ")": "(", "]": "[", "}": "{", ">": "<" };

function tokensOf(line: string) {
  const open: Token[] = [];
  return [...line.matchAll(TOKEN)].map(({ 0: text, index: start }, position) => {
    const token = { text, start, end: start + text.length, closer: position };
    if (/^[([{<]$/.test(text)) open.push(token);
    else if (open.length && open.at(-1)?.text === OPENERS[text]) open.pop()!.closer = position;
    return token;
  });
}

const endsType: Test = (tokens, at) => {
  const [{ text }, next] = [tokens[at], tokens[at + 1]?.text ?? ""];
  if (text === ",") return /^[%^]/.test(next) || tokens[at + 2]?.text === "=";
  return /^([{})\]=]|attributes|loc)$|^\/\//.test(text);
};

const endsAttribute: Test = (tokens, at) => /^[,:{})\]]$|^\/\//.test(tokens[at].text);

/** The last token before one that `ends` a stretch, passing over whatever is in brackets. */
function lastBefore(tokens: Token[], first: number, ends: Test) {
  let at = first + 1;
  while (at < tokens.length && !ends(tokens, at)) at = tokens[at].closer + 1;
  return at - 1;
}

/** The last token of a type that starts here. */
const typeEnd = (tokens: Token[], at: number) =>
  [":", "->"].includes(tokens[at].text) ? lastBefore(tokens, at, endsType) : at;

function attributeEnd(tokens: Token[], at: number) {
  const [token, next] = [tokens[at], tokens[at + 1]];
  const pair = `${token.text} ${next?.text}`;
  if (token.text === "{" || pair === "< {") return token.closer;
  if (pair === "attributes {" || pair === "loc (") return next.closer > at + 1 ? next.closer : at;
  const isNamed =
    token.text === "," && /^\w/.test(next?.text ?? "") && tokens[at + 2]?.text === "=";
  return isNamed ? lastBefore(tokens, at, endsAttribute) : at;
}

/** None of them holds a value. */
export function stretches(line: string, kind: "types" | "attributes") {
  const [tokens, spans] = [tokensOf(line), [] as Span[]];
  for (let at = 1; at < tokens.length; at++) {
    const last = (kind === "types" ? typeEnd : attributeEnd)(tokens, at);
    if (last > at) {
      const [start, end, previous] = [tokens[at - 1].end, tokens[last].end, spans.at(-1)];
      if (tokens.slice(at, last + 1).every(({ text }) => text[0] !== "%")) {
        if (previous?.[1] === start) previous[1] = end;
        else spans.push([start, end]);
      }
      at = last;
    } else if (tokens[at].text !== "(") at = tokens[at].closer;
  }
  return spans;
}

export function matches(line: string, query: string) {
  const [haystack, needle, spans] = [line.toLowerCase(), query.toLowerCase(), [] as Span[]];
  for (
    let at = needle ? haystack.indexOf(needle) : -1;
    at >= 0;
    at = haystack.indexOf(needle, at + needle.length)
  )
    spans.push([at, at + needle.length]);
  return spans;
}

/** What nearly every line starts with: a function's indentation, and the dialect. */
export function commonplaces(line: string): Span[] {
  const [indent, dialect] = [/^ {0,4}/.exec(line)![0].length, line.indexOf("stablehlo.")];
  return [
    [0, indent],
    ...(/^[^(<{]*$/.test(line.slice(0, dialect)) && dialect >= 0
      ? [[dialect, dialect + 10] as Span]
      : []),
  ];
}
