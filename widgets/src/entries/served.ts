/** The page of `irlens view`: the live widget, with a socket in place of a kernel. */

import { modelOverSocket } from "../kernel/socket.ts";
import { messageOf } from "../ui/words.ts";
import widget from "./widget.tsx";

history.replaceState(null, "", location.pathname); // A cookie has taken the token's place.
const el = document.querySelector("main")!;
try {
  widget.render({ model: await modelOverSocket(), el });
  el.querySelector<HTMLElement>(".irlens")?.focus();
} catch (error) {
  el.textContent = messageOf(error);
}
