// The view from above, north up.

import { countdown, emergenciesById, levels } from "./alerts.js";
import { COLOUR, prepare, stroke, strokeCandidate, write } from "./canvas.js";
import { fromField } from "./viewport.js";

// With more aircraft in view than this, all but those of the first alerts get a short label and fewer paths.
const CROWD = 15;
const FAINT_IN_A_CROWD = 0.12;
const COASTING_S = 5;

export const nameOf = (aircraft) => aircraft.callsign ?? aircraft.id;

/** The one of the things drawn, each with its `place`, that lies under a click. */
export function nearestTo({ offsetX, offsetY }, drawn, withinPixels = 40) {
  const away = ({ place: [x, y] }) => Math.hypot(x - offsetX, y - offsetY);
  return d3.least(drawn.filter((one) => away(one) < withinPixels), away);
}

/** Draws the rings and the runways. What it returns has the pen, and turns a latitude and longitude into a pixel. */
export function drawMap(canvas, airport, viewport, runwayInUse) {
  const view = { ...prepare(canvas), at: (place) => viewport.pixelOf(fromField(airport, place)) };
  drawRings(view, viewport);
  drawField(view, airport, runwayInUse);
  return view;
}

/** `colours` gives some aircraft, by id, a colour of their own. It returns what was drawn that can be chosen. */
export function drawPlan(canvas, { airport, viewport, tick, alerts, selected, showFlown, colours = {} }) {
  const view = drawMap(canvas, airport, viewport, tick?.traffic.runway_in_use);
  const { pen, width, height, em } = view;
  if (!tick) return [];

  const level = levels(alerts);
  const inEmergency = emergenciesById(tick);
  const foremost = alerts.slice(0, 3).flatMap((alert) => alert.aircraft);
  const everyone = tick.traffic.aircraft.map((aircraft) => ({
    ...aircraft,
    place: view.at([aircraft.lat, aircraft.lon]),
    level: level.get(aircraft.id),
    declares: inEmergency.get(aircraft.id),
    colour: colours[aircraft.id] ?? COLOUR[level.get(aircraft.id)] ?? (aircraft.leg === "ground" ? COLOUR.dim : COLOUR.text),
  }));
  const isWithin = ({ place: [x, y] }, margin) => Math.abs(x / width - 0.5) < 0.5 + margin && Math.abs(y / height - 0.5) < 0.5 + margin;
  // The paths of one that is just outside reach into the view.
  const targets = everyone.filter((target) => isWithin(target, 0.25));
  for (const target of targets) {
    target.urgent = target.level === "warning" || target.level === "caution";
    target.full = targets.length <= CROWD || target.id === selected || foremost.includes(target.id);
    drawPaths(view, target, tick, target.id === selected, showFlown);
  }
  const taken = targets.map(({ place: [x, y] }) => [x - em * 0.7, y - em * 0.7, em * 1.4, em * 1.4]);
  taken.push([-99, 0, 99, height], [width, 0, 999, height], [0, -99, width, 99], [0, height, width, 99]);
  for (const alert of alerts.filter(({ test }) => !test).slice(0, CROWD).reverse()) drawAlert(view, alert, everyone, taken);
  for (const target of targets) drawSymbol(view, target, target.id === selected);
  const pointers = everyone
    .filter((target) => foremost.includes(target.id) && !isWithin(target, 0))
    .map((target) => ({ place: drawPointer(view, target, viewport, taken), alert: alerts.find(({ aircraft }) => aircraft.includes(target.id)) }));
  const inView = targets.filter((target) => isWithin(target, 0));
  for (const target of inView.sort((a, b) => b.urgent - a.urgent)) drawLabel(view, target, taken);
  pen.globalAlpha = 1;
  return [...inView, ...pointers];
}

function circle(pen, [x, y], radius, colour, width) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.stroke();
}

function drawRings({ pen, width, height, em }, viewport) {
  const { rangeNm, pixelsPerNm } = viewport;
  const step = rangeNm <= 0.5 ? 0.5 : rangeNm <= 5 ? 1 : rangeNm <= 10 ? 2 : rangeNm <= 25 ? 5 : 10;
  const [x, y] = viewport.pixelOf([0, 0]);
  const middleNm = Math.hypot(...viewport.middle);
  const reachNm = Math.hypot(width, height) / 2 / pixelsPerNm;
  // The labels lie to the north-west of the field, or toward the view if that has left the field.
  const angle = middleNm > rangeNm ? Math.atan2(height / 2 - y, width / 2 - x) : -0.75 * Math.PI;
  for (let nm = step * Math.max(1, Math.ceil((middleNm - reachNm) / step)); nm < middleNm + reachNm; nm += step) {
    const radius = nm * pixelsPerNm;
    circle(pen, [x, y], radius, COLOUR.rule, em / 14);
    write(pen, `${nm} nm`, x + radius * Math.cos(angle), y + radius * Math.sin(angle), COLOUR.dim, em * 0.75, { align: "center" });
  }
  write(pen, "N ↑", em * 0.6, em * 4, COLOUR.dim, em, { bold: true });
}

/** An arrow at the edge, toward an alerted aircraft that is outside the view. It returns the arrow's place. */
function drawPointer({ pen, width, height, em }, target, viewport, taken) {
  const [dx, dy] = [target.place[0] - width / 2, target.place[1] - height / 2];
  // It keeps clear of the banner above and of the buttons below.
  const share = Math.min((width / 2 - em * 1.3) / Math.abs(dx), Math.max(height / 2 - em * 4.5, em) / Math.abs(dy));
  const place = [width / 2 + share * dx, height / 2 + share * dy];
  const colour = COLOUR[target.level];
  pen.save();
  pen.translate(...place);
  pen.rotate(Math.atan2(dy, dx));
  pen.fillStyle = colour;
  pen.beginPath();
  for (const [x, y] of [[1, 0], [0, 0.9], [0, 0.35], [-1, 0.35], [-1, -0.35], [0, -0.35], [0, -0.9]]) pen.lineTo(x * em, y * em);
  pen.fill();
  pen.restore();
  const words = `${nameOf(target)} ${(Math.hypot(dx, dy) / viewport.pixelsPerNm).toFixed(1)} nm`;
  const [left, top] = freeCorner(place, words.length * em * 0.6, em * 1.2, em * 1.1, taken);
  write(pen, words, left, top + em * 0.6, colour, em * 0.95, { bold: true });
  return place;
}

function drawField({ pen, em, at }, airport, inUse) {
  airport.ends.forEach((end, number) => {
    const [here, other] = [at(end.place), at(airport.ends[number ^ 1].place)];
    const used = end.name === inUse;
    if (used || (!inUse && number < 2)) {
      const circuit = [other, ...end.pattern.map(at), here];
      stroke(pen, circuit, COLOUR.dim, em / 12, { alpha: used ? 0.6 : 0.25, dash: [em * 0.6, em * 0.5] });
    }
    stroke(pen, [here, other], "#71869a", em * 0.4);
    const angle = Math.atan2(here[1] - other[1], here[0] - other[0]);
    const [x, y] = [here[0] + Math.cos(angle) * em * 1.2, here[1] + Math.sin(angle) * em * 1.2];
    write(pen, end.name, x, y, used ? COLOUR.text : COLOUR.dim, em * (used ? 1 : 0.8), { align: "center", bold: used });
  });
}

function drawPaths({ pen, em, at }, target, tick, chosen, showFlown) {
  const emphasis = chosen || target.urgent ? 1 : target.leg === "ground" ? 0.3 : 0.6;
  (tick.predictions[target.id]?.candidates ?? []).forEach(({ path, probability }, rank, all) => {
    if (rank && !target.full && probability < FAINT_IN_A_CROWD) return;
    // A lone straight line is no certainty, whatever its probability says.
    strokeCandidate(pen, path.map(at), all.length > 1 ? probability : 0.1, em, target.full ? emphasis : 0.4);
  });
  pen.fillStyle = COLOUR.dim;
  (tick.trails[target.id] ?? []).forEach((point, number, all) => {
    const [x, y] = at(point);
    pen.globalAlpha = (number + 4) / (all.length + 4);
    pen.fillRect(x - em / 11, y - em / 11, em / 5.5, em / 5.5);
  });
  const flown = showFlown && target.full && tick.flown?.[target.id];
  if (flown) {
    const points = [target.place, ...flown.map(([, lat, lon]) => at([lat, lon]))];
    stroke(pen, points, COLOUR.text, em / 10, { alpha: 0.9, dash: [em * 0.35, em * 0.3] });
  }
  pen.globalAlpha = 1;
}

function drawAlert({ pen, em, at }, alert, targets, taken) {
  const meeting = at([alert.closest_approach.lat, alert.closest_approach.lon]);
  const [colour, quiet] = [COLOUR[alert.level], alert.level === "advisory"];
  for (const target of targets.filter(({ id }) => alert.aircraft.includes(id))) {
    stroke(pen, [target.place, meeting], colour, em / (quiet ? 14 : 6), { dash: quiet ? [em / 5, em / 4] : [] });
  }
  const [[x, y], size] = [meeting, em * (quiet ? 0.6 : 0.9)];
  circle(pen, meeting, size, colour, em / (quiet ? 12 : 6));
  for (const sign of [1, -1]) stroke(pen, [[x - size / 2, y - (sign * size) / 2], [x + size / 2, y + (sign * size) / 2]], colour, em / 8);
  taken.push([x - size, y - size, 2 * size, 2 * size]);
  const [left, top] = freeCorner(meeting, em * 2.8, em * 1.4, size, taken);
  write(pen, countdown(alert), left, top + em * 0.7, colour, em * (quiet ? 0.9 : 1.35), { bold: true });
}

function drawSymbol({ pen, em }, target, chosen) {
  const grounded = target.leg === "ground";
  const { colour } = target;
  const size = em * (grounded ? 0.4 : 0.62);
  pen.save();
  pen.translate(...target.place);
  if (chosen) circle(pen, [0, 0], em * 1.35, COLOUR.fan, em / 12);
  if (target.declares) for (const radius of [1.55, 1.85]) circle(pen, [0, 0], em * radius, COLOUR.emergency, em / 8);
  if (target.level === "caution") circle(pen, [0, 0], em, COLOUR.caution, em / 6);
  Object.assign(pen, { strokeStyle: COLOUR.warning, lineWidth: em / 6 });
  if (target.level === "warning") pen.strokeRect(-em * 0.95, -em * 0.95, em * 1.9, em * 1.9);
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour });
  pen.rotate(((target.track_deg ?? 0) * Math.PI) / 180);
  pen.beginPath();
  if (target.track_deg === null) pen.arc(0, 0, size * 0.6, 0, 2 * Math.PI);
  else for (const [x, y] of [[0, -1.15], [0.8, 0.9], [0, 0.45], [-0.8, 0.9]]) pen.lineTo(x * size, y * size);
  pen.closePath();
  pen.lineWidth = em / 10;
  // Hollow while its place is only reckoned.
  if (target.age_s > COASTING_S) pen.stroke();
  else pen.fill();
  pen.restore();
}

function drawLabel({ pen, em, width }, target, taken) {
  // A phone has no room for more, and has the list right below.
  const full = target.full && width > em * 40;
  const trend = target.climb_fpm > 300 ? "↑" : target.climb_fpm < -300 ? "↓" : "";
  const height = target.height_ft === null ? "? ft" : `${Math.round(target.height_ft / 50) * 50} ft${trend}`;
  const lines = [nameOf(target)];
  if (target.declares) lines.push(`EMERGENCY ${target.declares.squawk ?? ""}`);
  if (target.leg !== "ground") lines.push(full ? `${height}  ${target.speed_kt ?? "?"} kt` : height);
  if (full && !["ground", "transit"].includes(target.leg)) lines.push(`${target.leg} ${target.runway ?? ""}`);
  if (target.age_s > COASTING_S) lines.push(`not heard for ${Math.round(target.age_s)} s`);
  const size = em * (full ? 0.95 : 0.75);
  const wide = Math.max(...lines.map((line) => line.length)) * size * 0.58;
  const [left, top] = freeCorner(target.place, wide, lines.length * size * 1.15, em * (target.declares ? 1.6 : 1), taken);
  lines.forEach((line, row) => write(pen, line, left, top + (row + 0.5) * size * 1.15, target.colour, size, { bold: !row }));
}

/** The place beside a point where a box covers the least of those taken. It becomes one of them. */
function freeCorner([x, y], wide, high, gap, taken) {
  const lefts = [x + gap, x - gap - wide, x - wide / 2];
  const boxes = [y - gap - high, y + gap, y - high / 2].flatMap((top) => lefts.map((left) => [left, top, wide, high]));
  const overlap = (a, aSize, b, bSize) => Math.max(0, Math.min(a + aSize, b + bSize) - Math.max(a, b));
  const cost = (box) => taken.reduce((sum, t) => sum + overlap(box[0], wide, t[0], t[2]) * overlap(box[1], high, t[1], t[3]), 0);
  const costs = boxes.slice(0, -1).map(cost);
  taken.push(boxes[costs.indexOf(Math.min(...costs))]);
  return taken.at(-1);
}
