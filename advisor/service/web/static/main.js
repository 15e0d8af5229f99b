// The scope: it listens to the advisor, and lets the viewer choose what to look at.

import { byUrgency } from "./alerts.js";
import { conditionOf } from "./condition.js";
import { byId, setText, takesKeys } from "./dom.js";
import { offerMuting, showMutes, suggestMute } from "./mutes.js";
import { showAircraft, showAlerts, showCondition, showEmergencies, showHeader, showSelected } from "./panel.js";
import { drawPlan, nameOf, nearestTo } from "./plan.js";
import { drawProfile } from "./profile.js";
import { command, showReplay } from "./steering.js";
import { Viewport, fromField } from "./viewport.js";
import { Voice } from "./voice.js";

const RECONNECT_S = 5;
// Without news for this long, nothing is coming to clear the alerts.
const ALERT_LIFETIME_S = 15;
const MESSAGE_S = 6;

const askedRangeNm = Number(new URLSearchParams(location.search).get("range"));
const homeRangeNm = askedRangeNm > 0 ? askedRangeNm : innerWidth < 600 ? 2 : 2.5;
const scene = { airport: null, tick: null, alerts: [], selected: null, showFlown: true };
const voice = new Voice();
let events = null;
let status = null;
let heardAt = performance.now();
let openedAt = 0;
let wasGrave = true;
let drawing = false;
let targets = [];
// The id that the viewer chose, and the name that a replay is being searched for.
let chosen = null;
let sought = null;
let message = { text: "", at: -Infinity };

scene.viewport = new Viewport(byId("plan"), { goHome: (view) => view.show([0, 0], homeRangeNm), onChange: redraw });

const traffic = () => scene.tick?.traffic.aircraft ?? [];
const placeOf = ({ lat, lon }) => fromField(scene.airport, [lat, lon]);
const placesOf = (alert) => traffic().filter(({ id }) => alert.aircraft.includes(id)).map(placeOf);

function redraw() {
  if (drawing || !scene.airport) return;
  drawing = true;
  requestAnimationFrame(() => {
    drawing = false;
    // A screen on a wall has nobody to click on it.
    const shown = traffic().find(({ id }) => id === chosen) ?? traffic().find(({ id }) => id === scene.alerts[0]?.aircraft[0]);
    scene.selected = shown?.id;
    showSelected(shown);
    if (shown) drawProfile(byId("profile"), scene, shown);
    showPanels();
    setText(byId("range"), `${Number(scene.viewport.rangeNm.toPrecision(2))} nm`);
    targets = drawPlan(byId("plan"), scene);
  });
}

/** A tab in the background draws nothing, but its text must not grow old. */
function showPanels() {
  showAlerts(scene.alerts, { isInView: (alert) => placesOf(alert).every((place) => scene.viewport.holds(place)), onChoose: chooseAlert });
  showEmergencies(scene.tick?.traffic.emergencies ?? [], { onChoose: choose });
  showAircraft(scene, traffic(), { onChoose: choose });
}

function connect() {
  events?.close();
  events = new EventSource("events");
  openedAt = performance.now();
  const on = (name, handle) =>
    events.addEventListener(name, ({ data }) => {
      heardAt = performance.now();
      handle(JSON.parse(data));
    });
  on("airport", (airport) => {
    Object.assign(scene, { airport, tick: null, alerts: [] });
    setText(byId("icao"), airport.icao);
    byId("history").hidden = !airport.has_history;
    offerMuting(airport.is_daemon);
    document.title = `${airport.icao} · ADS-B advisor`;
    redraw();
  });
  on("tick", (tick) => {
    Object.assign(scene, { tick, alerts: byUrgency(tick.traffic.active_alerts) });
    showHeader(tick);
    showMutes(tick.traffic);
    showPanels();
    voice.announce(scene.alerts, tick.traffic.source, tick.traffic.emergencies);
    if (sought && findInPicture(sought)) sought = null;
    redraw();
  });
  on("status", (latest) => {
    if (["message", "commands"].some((key) => latest.replay?.[key] !== status?.replay?.[key])) tell(latest.replay?.message ?? "");
    status = latest;
    showReplay(status.replay);
    check();
  });
}

function check() {
  const silentS = (performance.now() - heardAt) / 1000;
  const condition = conditionOf(status, scene.tick?.traffic, silentS);
  if (message.text && !condition.grave && performance.now() - message.at < 1000 * MESSAGE_S) {
    Object.assign(condition, { title: condition.title || " ", detail: message.text });
  }
  showCondition(condition, status?.health?.problems ?? []);
  if (condition.grave && !wasGrave) voice.say(`Traffic advisor: ${condition.title.toLowerCase()}`);
  wasGrave = condition.grave;
  if (!status?.replay && status?.traffic_age_s + silentS > ALERT_LIFETIME_S && scene.alerts.length) {
    scene.alerts = [];
    voice.announce([], "live");
    showPanels();
    redraw();
  }
  // A browser does not notice by itself that a cable was pulled.
  if (silentS > RECONNECT_S && performance.now() - openedAt > 1000 * RECONNECT_S) connect();
}

function tell(text) {
  message = { text, at: performance.now() };
  if (text) sought = null;
}

function choose(id) {
  chosen = id === chosen ? null : id;
  const aircraft = traffic().find((one) => one.id === chosen);
  if (aircraft) suggestMute([nameOf(aircraft)]);
  if (aircraft && !scene.viewport.holds(placeOf(aircraft))) scene.viewport.show(placeOf(aircraft));
  redraw();
}

function chooseAlert(alert) {
  // Choosing it again goes to its other aircraft.
  chosen = alert.aircraft[chosen === alert.aircraft[0] ? 1 : 0];
  suggestMute(traffic().filter(({ id }) => alert.aircraft.includes(id)).map(nameOf));
  const places = placesOf(alert);
  if (!places.every((place) => scene.viewport.holds(place))) scene.viewport.frame(places, scene.viewport.rangeNm);
  redraw();
}

const plain = (name) => (name ?? "").toUpperCase().replace(/[-\s]/g, "");

/** Chooses the aircraft that has this in its callsign, registration or address. A whole name comes first. */
function findInPicture(name) {
  const namesOf = ({ id, callsign }) => [id, callsign, scene.tick.registrations[id]].map(plain);
  const found =
    traffic().find((one) => namesOf(one).includes(name)) ?? traffic().find((one) => namesOf(one).some((own) => own.includes(name)));
  if (found) {
    chosen = null;
    choose(found.id);
  }
  return found;
}

byId("find-form").onsubmit = (event) => {
  event.preventDefault();
  const name = plain(byId("find").value).replaceAll("*", "");
  tell("");
  if (!name || findInPicture(name)) return;
  if (!status?.replay) return tell(`${name} is not being heard.`);
  sought = name;
  command({ find: name });
};
byId("plan").onclick = (event) => {
  const target = nearestTo(event, targets);
  if (target?.alert) chooseAlert(target.alert);
  else choose(target?.id);
};
byId("truth").onchange = ({ target }) => {
  scene.showFlown = target.checked;
  redraw();
};
document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
  if (takesKeys(target) || ctrlKey || metaKey) return;
  if (key === "Escape") choose(null);
  const button = { "+": "in", "=": "in", "-": "out", 0: "home" }[key];
  if (button) byId(button).click();
});
document.addEventListener("refused", ({ detail }) => tell(detail));
setInterval(check, 250);
connect();
