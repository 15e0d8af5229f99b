// Whether the picture can be believed. Each way of being blind is noticed within five seconds.

const LOST_S = 3;
const STALE_S = 3.5;
const LATE_S = 3;

const grave = (title, detail) => ({ state: "blind", title, detail, grave: true });

/** `silentS` is the time since the server last said anything. */
export function conditionOf(status, traffic, silentS) {
  if (!status && silentS < LOST_S) return grave("CONNECTING", "");
  if (status?.health?.state === "stopped") return grave("STOPPED", "The advisor has ended.");
  if (silentS > LOST_S) return grave("CONNECTION LOST", "This screen cannot reach the advisor. What it shows is old.");
  const { health, replay } = status;
  const calm = (title = "", detail = "") => ({ state: health?.state ?? "quiet", title, detail, grave: false });
  if (replay) {
    if (replay.seek !== null || replay.search !== null) {
      const share = replay.length ? Math.floor((100 * replay.scouted) / replay.length) : 0;
      return calm("WINDING", share < 100 ? `${share}% of the recording has been read. Pause stops.` : "");
    }
    if (replay.provisional) return calm("PROVISIONAL", "The runway, heights and alerts may change in a few seconds.");
    if (replay.ended) return calm("END OF RECORDING");
    if (replay.paused) return calm("PAUSED");
    return traffic && !traffic.receiving ? calm("NO DATA", "The recording has a gap here.") : calm();
  }
  if (!health || status.traffic_age_s + silentS > STALE_S) return grave("NO DATA", "The advisor is not updating.");
  if (health.state === "blind") return grave("NO DATA", "The receiver is not being heard. There may be traffic.");
  const lateS = Math.max(...health.feeds.map((feed) => feed.late_s ?? 0));
  if (lateS > LATE_S) return calm("DATA LATE", `It has come up to ${Math.round(lateS)} s old. Positions are reckoned.`);
  const feedAgeS = Math.min(...health.feeds.map((feed) => feed.age_s ?? Infinity)) + status.health_age_s + silentS;
  const unsure = health.feeds.some((feed) => feed.note?.includes("cannot tell"));
  if (health.state === "quiet") {
    return calm("NO AIRCRAFT HEARD", unsure ? "The receiver is connected, but has not shown that it works." : "The receiver is alive.");
  }
  // The last aircraft may just have left. If the receiver has stopped, the advisor says so.
  if (feedAgeS > STALE_S && traffic?.aircraft.length) {
    return calm("NOTHING HEARD", `For ${Math.floor(feedAgeS)} s. Positions are reckoned.`);
  }
  return calm();
}
