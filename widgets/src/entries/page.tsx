/** The offline page: every answer that it can give is packed into it. */

import { mount } from "../ui/mount.tsx";
import { Explorer } from "../explorer/explorer.tsx";
import { pageHost } from "../explorer/hosts/page.ts";
import { bytesOf } from "../ui/files.ts";

const packed = new Blob([bytesOf(document.body.dataset.trace ?? "")]).stream();
const contents = new Response(packed.pipeThrough(new DecompressionStream("gzip")));
const host = pageHost(await contents.json());
const main = document.querySelector("main")!;
mount(main, "irlens explorer", (root) => <Explorer host={host} root={root} />);
main.querySelector<HTMLElement>(".irlens")?.focus();
