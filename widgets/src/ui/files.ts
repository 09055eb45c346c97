/** Hand text and files to the user. Nothing leaves the browser. */

import type { Download } from "../answers.ts";

export function download(name: string, content: BlobPart) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  // VS Code saves a file only if the click reaches the document's body.
  const link = Object.assign(document.createElement("a"), { href, download: name });
  document.body.appendChild(link).click();
  link.remove();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const bytesOf = (base64: string) => Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));

export const downloadFile = ({ name, base64 }: Download) => download(name, bytesOf(base64));

export async function copy(text: string) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A server that is reached over plain HTTP has no clipboard API.
  const area = Object.assign(document.createElement("textarea"), { value: text });
  const focused = document.activeElement;
  document.body.appendChild(area).select();
  const isCopied = document.execCommand("copy");
  area.remove();
  if (focused instanceof HTMLElement) focused.focus();
  if (!isCopied) throw new Error("The browser refused to copy.");
}
