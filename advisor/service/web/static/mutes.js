// Shows the mutes that are on, and lets the viewer of a daemon set and end them.

import { byId, element, setText, showItems } from "./dom.js";
import { postJson } from "./requests.js";

const form = byId("mute-form");

async function ask(path, body) {
  const reply = await postJson(path, body);
  setText(byId("mute-refusal"), reply.ok ? "" : `NOT DONE: ${await reply.text()}`);
  return reply.ok;
}

/** Another site could lay its own page over a framed scope, and have a click land on these controls. */
export const offerMuting = (isDaemon) => (byId("muting").hidden = !isDaemon || window !== top);

export function showMutes({ time, mutes }) {
  showItems(byId("mutes"), mutes, {
    key: (mute) => mute.id ?? mute.text,
    create: () => element("li", "", element("span", ""), element("button", "", "Unmute")),
    update(item, { id, until, text, reason }) {
      const [words, button] = item.children;
      const lasts = until ? `${Math.ceil((until - time) / 60)} min left` : "standing";
      setText(words, `MUTED ${text} · ${lasts}${reason ? ` · ${reason}` : ""}`);
      button.hidden = !id || byId("muting").hidden;
      button.onclick = () => ask("unmute", { names: [id] });
    },
  });
}

/** Offers the names of what the viewer has chosen. */
export const suggestMute = (names) => document.activeElement !== form.elements.aircraft && (form.elements.aircraft.value = names.join(" "));

byId("muting").ontoggle = ({ target }) => target.open && form.scrollIntoView({ block: "nearest" });
form.onsubmit = async (event) => {
  event.preventDefault();
  const { aircraft, minutes, reason } = Object.fromEntries(new FormData(form));
  if (!(await ask("mute", { aircraft, minutes: Number(minutes), reason }))) return;
  form.reset();
  byId("muting").open = false;
};
