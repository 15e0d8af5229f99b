// The scope's header, lists and banner.

import { EMERGENCY_SIGN, RANK, SIGN, alertKey, countdown, emergenciesById, emergencyWords, levels, situation } from "./alerts.js";
import { byId, element, setText, showItems } from "./dom.js";
import { nameOf } from "./plan.js";

const MOST_ALERTS = 12;
const SOURCES = { replay: "REPLAY · NOT LIVE TRAFFIC", synthetic: "SYNTHETIC TRAFFIC · NOT REAL AIRCRAFT" };

export function showHeader({ traffic, clock }) {
  const { weather } = traffic;
  // A receiver's counter gives no date, and SBS no zone.
  const dated = traffic.source !== "live" && clock.date;
  byId("clock").textContent = clock.time;
  byId("clock-label").textContent = clock.zone ?? "File time";
  byId("utc-box").hidden = !clock.utc;
  byId("utc").textContent = clock.utc;
  byId("runway").textContent = traffic.runway_in_use ?? "—";
  const from = `${Math.round(weather.wind_from_deg / 10) * 10 || 360}`.padStart(3, "0");
  byId("wind").textContent = weather.wind_kt === null ? "—" : weather.wind_kt < 3 ? "Calm" : `${from}°T ${weather.wind_kt} kt`;
  byId("altimeter").textContent = weather.altimeter_inhg?.toFixed(2) ?? "—";
  byId("wind-label").textContent = weather.wind_source === "traffic" ? "Wind, est." : "Wind";
  byId("altimeter-label").textContent = weather.altimeter_source === "traffic" ? "Altim., est." : "Altimeter";
  byId("source").hidden = traffic.source === "live";
  byId("source").textContent = `${SOURCES[traffic.source] ?? ""}${dated ? ` · ${clock.date}` : ""}`;
}

export function showAlerts(alerts, { isInView, onChoose }) {
  const shown = alerts.slice(0, MOST_ALERTS);
  showItems(byId("alerts"), shown, {
    key: alertKey,
    create() {
      const heading = element("b", "", element("span", ""), element("span", ""));
      return element("li", "", element("button", "", heading, element("span", ""), element("em", "")));
    },
    update(item, alert) {
      const [title, timeLeft, words] = item.querySelectorAll("span");
      const unlisted = alert === shown.at(-1) && alerts.length > shown.length ? `And ${alerts.length - shown.length} more alerts. ` : "";
      item.className = alert.level;
      item.onclick = () => onChoose(alert);
      setText(title, `${SIGN[alert.level]} ${alert.test ? "TEST " : ""}${alert.kind === "runway" ? "RUNWAY " : ""}${alert.level.toUpperCase()}`);
      setText(timeLeft, alert.test ? "" : countdown(alert));
      setText(words, situation(alert));
      setText(item.querySelector("em"), unlisted + (isInView(alert) ? "" : "Outside the view. Choose this to show it."));
    },
  });
}

export function showEmergencies(emergencies, { onChoose }) {
  showItems(byId("emergencies"), emergencies, {
    key: ({ id }) => id,
    create: () => element("li", "", element("button", "")),
    update(item, event) {
      item.onclick = () => onChoose(event.id);
      setText(item.firstChild, `${EMERGENCY_SIGN} EMERGENCY · ${emergencyWords(event)}`);
    },
  });
}

export function showAircraft({ airport, alerts, selected, tick }, traffic, { onChoose }) {
  const level = levels(alerts);
  const inEmergency = emergenciesById(tick);
  const rank = (one) => RANK[level.get(one.id)] ?? (inEmergency.has(one.id) ? RANK.advisory : one.leg === "ground" ? 4 : 3);
  const fromField = (one) => Math.hypot(one.lat - airport.centre[0], one.lon - airport.centre[1]);
  showItems(byId("aircraft"), d3.sort(traffic, rank, fromField), {
    key: ({ id }) => id,
    create: () => element("tr", "", element("td", "", element("button", "")), ...d3.range(3).map(() => element("td", ""))),
    update(row, aircraft) {
      const [nameCell, leg, height, speed] = row.children;
      row.className = level.get(aircraft.id) ?? (aircraft.leg === "ground" ? "ground" : "");
      row.classList.toggle("chosen", aircraft.id === selected);
      row.dataset.id = aircraft.id;
      row.onclick = () => onChoose(aircraft.id);
      nameCell.firstChild.setAttribute("aria-current", aircraft.id === selected);
      setText(nameCell.firstChild, `${SIGN[level.get(aircraft.id)] ?? ""}${inEmergency.has(aircraft.id) ? EMERGENCY_SIGN : ""} ${nameOf(aircraft)}`.trim());
      setText(leg, `${aircraft.leg} ${aircraft.runway ?? ""}`);
      setText(height, aircraft.height_ft === null ? "?" : Math.round(aircraft.height_ft / 50) * 50);
      setText(speed, aircraft.speed_kt ?? "?");
    },
  });
}

export function showSelected(aircraft) {
  byId("selection").hidden = !aircraft;
  if (!aircraft) return;
  const next = aircraft.next_leg && aircraft.next_leg !== aircraft.leg;
  const intention = next ? ` → ${aircraft.next_leg} ${Math.round(aircraft.next_leg_probability * 100)}%` : "";
  byId("selected").replaceChildren(element("b", "", nameOf(aircraft)), ` · ${aircraft.leg}${intention}`);
}

export function showCondition({ state, title, detail, grave }, problems) {
  byId("state").textContent = state.toUpperCase();
  byId("state").dataset.state = state;
  Object.assign(byId("banner"), { hidden: !title, className: grave ? "" : "calm" });
  const [heading, line] = byId("banner").children;
  setText(heading, title);
  setText(line, detail);
  document.body.classList.toggle("stale", grave);
  byId("problems").replaceChildren(...problems.map((problem) => element("li", "", problem)));
}
