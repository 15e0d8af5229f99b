// Whether the picture can be believed. Each way of being blind is noticed within five seconds.

const LOST_S = 3;
const STALE_S = 3.5;

const grave = (title, detail) => ({ state: "blind", title, detail, grave: true });

/** `silentS` is the time since the server last said anything. */
export function conditionOf(status, traffic, silentS) {
  if (!status && silentS < LOST_S) return grave("CONNECTING", "");
  if (status?.health?.state === "stopped") return grave("STOPPED", "The advisor has ended.");
  if (silentS > LOST_S) return grave("CONNECTION LOST", "This screen cannot reach the advisor. What it shows is old.");
  const { health, replay } = status;
  const calm = (title = "", detail = "") => ({ state: health?.state ?? "quiet", title, detail, grave: false });
  if (replay) {
    if (replay.seek !== null || replay.to_next_alert) return calm("WINDING");
    if (replay.ended) return calm("END OF RECORDING");
    if (replay.paused) return calm("PAUSED");
    return traffic && !traffic.receiving ? calm("NO DATA", "The recording has a gap here.") : calm();
  }
  if (!health || status.traffic_age_s + silentS > STALE_S) return grave("NO DATA", "The advisor is not updating.");
  if (health.state === "blind") return grave("NO DATA", "The receiver is not being heard. There may be traffic.");
  // The advisor waits longer before it calls a feed dead. With aircraft on the screen, this cannot.
  const feedAgeS = Math.min(...health.feeds.map((feed) => feed.age_s ?? Infinity)) + status.health_age_s + silentS;
  if (feedAgeS > STALE_S && traffic?.aircraft.length) {
    return grave("NO DATA", `Nothing heard for ${Math.floor(feedAgeS)} s. Positions are reckoned.`);
  }
  return health.state === "quiet" ? calm("NO AIRCRAFT HEARD", "The receiver is alive.") : calm();
}
