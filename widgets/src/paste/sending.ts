/** Send a file to the kernel in pieces, so that the browser never holds all of it. */

import type { Asking, Requests } from "../kernel/requests.ts";
import { messageOf } from "../ui/words.ts";

const PIECE_BYTES = 700_000;

export const size = (bytes: number) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

const inBase64 = (piece: Blob) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1]);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(piece);
  });

export async function sendFile(
  requests: Requests<unknown>,
  file: File,
  most: number,
  { signal, tell }: Required<Asking>,
) {
  const { name } = file;
  await requests.change(["begin", name], { signal });
  if (file.size > most)
    throw new Error(`${name} has ${size(file.size)}, and irlens reads up to ${size(most)}.`);
  for (let at = 0; at < file.size; at += PIECE_BYTES) {
    const piece = await inBase64(file.slice(at, at + PIECE_BYTES)).catch((error) => {
      throw new Error(`Upload ${name} again; it may have changed. ${messageOf(error)}`);
    });
    signal.throwIfAborted();
    tell(`Sending ${name}: ${size(at)} of ${size(file.size)}`);
    await requests.ask(["piece", piece], { signal });
  }
}
