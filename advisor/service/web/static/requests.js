// Requests that change something, and the password that they may need.

import { byId, element, setText } from "./dom.js";

const NEEDS_PASSWORD = 401;
// Behind a proxy the pages may lie under any path.
const ROOT = new URL("..", import.meta.url);

const post = (url, body) =>
  fetch(url, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/** Asks for the password if the server wants it, and then tries again. */
export async function postJson(url, body) {
  const reply = await post(url, body);
  if (reply.status !== NEEDS_PASSWORD || !(await logIn("Changing anything needs the password."))) return reply;
  return post(url, body);
}

let loggingIn = null;

/** Resolves to whether the viewer has logged in. Requests that come meanwhile share the one dialog. */
export function logIn(why, { mayCancel = true } = {}) {
  loggingIn ??= new Promise((resolve) => {
    const input = Object.assign(element("input", ""), { type: "password", autocomplete: "current-password", required: true });
    const refusal = Object.assign(element("p", "refusal"), { role: "alert" });
    const cancel = Object.assign(element("button", "", "Cancel"), { type: "button", hidden: !mayCancel });
    const buttons = element("p", "", element("button", "main", "Log in"), " ", cancel);
    const form = element("form", "", element("p", "", why), element("label", "", "Password", input), refusal, buttons);
    const dialog = Object.assign(element("dialog", "", form), { id: "login" });
    cancel.onclick = () => dialog.close();
    dialog.onclose = () => {
      if (!mayCancel && !dialog.returnValue) return dialog.showModal();
      dialog.remove();
      loggingIn = null;
      offerLogOut();
      resolve(Boolean(dialog.returnValue));
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      const reply = await post(new URL("login", ROOT), { password: input.value }).catch(() => null);
      if (reply?.ok) dialog.close("logged in");
      else setText(refusal, reply ? await reply.text() : "The advisor cannot be reached.");
    };
    document.body.append(dialog);
    dialog.showModal();
  });
  return loggingIn;
}

async function offerLogOut() {
  const button = byId("logout");
  if (!button) return;
  button.hidden = !(await (await fetch(new URL("login", ROOT))).json()).logged_in;
  button.onclick = () => post(new URL("logout", ROOT), {}).then(() => location.reload());
}

offerLogOut();
