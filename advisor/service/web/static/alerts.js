// Alerts as people meet them: the most urgent of each pair first, with a shape as well as a colour.

export const RANK = { warning: 0, caution: 1, advisory: 2 };
export const SIGN = { warning: "■", caution: "●", advisory: "◆" };

export const alertKey = (alert) => `${alert.alert_id} ${alert.kind}`;

export function byUrgency(alerts) {
  const sorted = [...alerts].sort((a, b) => !!a.test - !!b.test || RANK[a.level] - RANK[b.level] || a.time_to_conflict_s - b.time_to_conflict_s);
  const seen = new Set();
  return sorted.filter((alert) => {
    const repeated = seen.has(`${alert.aircraft}`);
    seen.add(`${alert.aircraft}`);
    return alert.kind !== "intent" || !repeated;
  });
}

/** By aircraft id, its most urgent level. */
export const levels = (alerts) => new Map([...alerts].reverse().flatMap((a) => a.aircraft.map((id) => [id, a.level])));

/** The text ends with a rounded time, which the countdown shows better. */
export const situation = (alert) => alert.text.replace(/, (\d+ seconds|close now|now)$/, "");
export const countdown = (alert) => (alert.time_to_conflict_s > 0 ? `${alert.time_to_conflict_s} s` : "NOW");

export const EMERGENCY_SIGN = "✚";
export const emergenciesById = (tick) => new Map((tick?.traffic.emergencies ?? []).map((event) => [event.id, event]));
/** The text ends with where the aircraft was when it began, which the map shows better. */
export const emergencyWords = (event) => event.text.replace(/, [^,]*$/, "");
