/** A widget's model over a WebSocket, for a page that has no notebook around it. */

import type { Model } from "./model.ts";

/** Resolves once the first state has come. */
export function modelOverSocket(): Promise<Model> {
  const socket = new WebSocket(`ws://${location.host}/explorer/socket`);
  const events = new EventTarget();
  const emit = (name: string, detail?: unknown) =>
    events.dispatchEvent(new CustomEvent(name, { detail }));
  const state: Record<string, unknown> = {};
  let unsaved: Record<string, unknown> = {};

  function update(traits: Record<string, unknown>) {
    const changed = Object.keys(traits).filter((name) => state[name] !== traits[name]);
    Object.assign(state, traits);
    for (const name of changed) emit(`change:${name}`);
  }

  const model: Model = {
    get: (name) => state[name],
    set(name, value) {
      if (state[name] !== value) unsaved[name] = value;
      update({ [name]: value });
    },
    save_changes() {
      socket.send(JSON.stringify({ method: "update", state: unsaved }));
      unsaved = {};
    },
    send: (content) => socket.send(JSON.stringify({ method: "custom", content })),
    on: (name, listener) =>
      events.addEventListener(name, (event) => listener((event as CustomEvent).detail)),
  };
  return new Promise((resolve, reject) => {
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.method === "update") update(message.state);
      if (message.method === "custom") emit("msg:custom", message.content);
      resolve(model);
    };
    socket.onclose = () => {
      emit("comm_live_update");
      reject(new Error(document.body.dataset.gone));
    };
  });
}
