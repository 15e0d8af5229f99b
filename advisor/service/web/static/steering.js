// The controls of a replay.

import { byId, setText, takesKeys } from "./dom.js";
import { postJson } from "./requests.js";

const SPEEDS = [0.5, 1, 2, 5, 10, 30, 100];
const LONG_STEP_S = 10;

let replay = null;
let dragging = false;

export async function command(body) {
  const reply = await postJson("control", body);
  if (!reply.ok) document.dispatchEvent(new CustomEvent("refused", { detail: await reply.text() }));
}

const isWinding = () => replay.seek !== null || replay.search !== null;
const isAtTheEnd = () => replay.ended && !isWinding();
const playOrPause = () => command(isAtTheEnd() ? { seek: 0, paused: false } : { paused: isWinding() || !replay.paused });

/** Takes the replay's state, which is null for live traffic. */
export function showReplay(latest) {
  replay = latest;
  for (const id of ["replay", "time-form", "flown"]) byId(id).hidden = !replay;
  byId("key-flown").hidden = !replay || !byId("truth").checked;
  if (!replay) return;
  setText(byId("pause"), isAtTheEnd() ? "Again" : replay.paused && !isWinding() ? "Play" : "Pause");
  if (Number(byId("speed").value) !== replay.speed && document.activeElement !== byId("speed")) {
    const speeds = [...new Set([...SPEEDS, replay.speed])].sort((a, b) => a - b);
    byId("speed").replaceChildren(...speeds.map((speed) => new Option(`${speed}×`, speed, false, speed === replay.speed)));
  }
  if (dragging) return;
  Object.assign(byId("seek"), { max: Math.max(replay.length - 1, 1), disabled: !replay.length });
  byId("seek").value = replay.seek ?? replay.position;
}

byId("pause").onclick = playOrPause;
byId("back").onclick = () => command({ step: -1 });
byId("forward").onclick = () => command({ step: 1 });
byId("previous").onclick = () => command({ previous_alert: true });
byId("next").onclick = () => command({ next_alert: true });
byId("speed").onchange = ({ target }) => command({ speed: Number(target.value) });
byId("seek").oninput = () => (dragging = true);
byId("seek").onchange = ({ target }) => command({ seek: Number(target.value) }).finally(() => (dragging = false));
byId("time-form").onsubmit = (event) => {
  event.preventDefault();
  command({ time: byId("time").value });
};

// A button that kept the focus after a click would take the next Space, which is meant to pause.
document.addEventListener("click", ({ target, detail: clicks }) => clicks && target.closest("button")?.blur());
document.addEventListener("keydown", (event) => {
  if (!replay || takesKeys(event.target) || event.ctrlKey || event.altKey || event.metaKey) return;
  const stepS = event.shiftKey ? LONG_STEP_S : 1;
  if (event.key === "ArrowLeft") command({ step: -stepS });
  else if (event.key === "ArrowRight") command({ step: stepS });
  else if (event.key === " " && !event.target.matches("button, [type=checkbox]")) playOrPause();
  else return;
  event.preventDefault();
});
