// Saves an encounter's mark and note.

import { byId, setText } from "./dom.js";
import { postJson } from "./requests.js";

const NOTE_HAS_CHANGED = 409;

const form = byId("review");
const values = () => ({ mark: form.elements.mark.value || null, note: form.elements.note.value });
let saved = values();
let saving = Promise.resolve();

// Only what has changed is sent, so that a mark does not undo a note that someone else wrote meanwhile.
const changes = () => Object.fromEntries(Object.entries(values()).filter(([name, value]) => value !== saved[name]));

async function send() {
  const sent = changes();
  if (!Object.keys(sent).length) return;
  setText(byId("saved"), "Saving…");
  const reply = await postJson(form.dataset.id, "note" in sent ? { ...sent, replaces: saved.note } : sent);
  if (reply.status === NOTE_HAS_CHANGED) {
    saved.note = await reply.text();
    form.elements.note.value = `${saved.note}\n\n${form.elements.note.value}`.trim();
    await send();
    setText(byId("saved"), "Saved, below a note that someone else wrote meanwhile.");
    return;
  }
  if (!reply.ok) throw new Error(await reply.text());
  saved = { ...saved, ...sent };
  setText(byId("saved"), "Saved.");
}

/** One at a time, since leaving the box and pressing Save come together. */
function save() {
  saving = saving.then(send).catch((error) => setText(byId("saved"), `NOT SAVED: ${error.message}`));
}

form.onsubmit = (event) => {
  event.preventDefault();
  save();
};
form.onchange = save;
form.elements.note.oninput = () => setText(byId("saved"), "");
addEventListener("beforeunload", (event) => Object.keys(changes()).length && event.preventDefault());

// The way back keeps the list's filters.
if (document.referrer.startsWith(`${byId("back").href}?`)) byId("back").href = document.referrer;
// The page comes with these off, since what was entered before this script ran would never be saved.
for (const element of form.elements) element.disabled = false;
