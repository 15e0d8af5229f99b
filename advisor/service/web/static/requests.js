// Requests that change something, and the password that they may need.

import { byId, element, setText } from "./dom.js";

const NEEDS_PASSWORD = 401;
const UNAVAILABLE = 503;
// Behind a proxy the pages may lie under any path.
const ROOT = new URL("..", import.meta.url);

/** No answer counts as a refusal, so that callers have one kind of failure to show. */
const request = (url, options) => fetch(url, options).catch(() => new Response("The advisor cannot be reached.", { status: UNAVAILABLE }));

const post = (url, body) =>
  request(url, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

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
      const reply = await post(new URL("login", ROOT), { password: input.value });
      if (reply.ok) dialog.close("logged in");
      else setText(refusal, await reply.text());
    };
    document.body.append(dialog);
    dialog.showModal();
  });
  return loggingIn;
}

async function offerLogOut() {
  const button = byId("logout");
  if (!button) return;
  const reply = await request(new URL("login", ROOT));
  button.hidden = !(reply.ok && (await reply.json()).logged_in);
  button.onclick = async () => {
    if ((await post(new URL("logout", ROOT), {})).ok) location.reload();
    else setText(button, "NOT logged out: try again");
  };
}

offerLogOut();
