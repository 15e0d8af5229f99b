// Tells of each caution and warning: always to a screen reader, and aloud if the voice is on.

import { RANK, alertKey, emergencyWords } from "./alerts.js";
import { byId, setText } from "./dom.js";

const STORED_CHOICE = "adsb-advisor voice";
const MOST_AT_ONCE = 2;

export class Voice {
  #on = localStorage.getItem(STORED_CHOICE) === "on";
  // A browser refuses to speak until its user has touched the page.
  #refused = false;
  #urgent = [];
  #source = "live";
  #worstSaid = new Map();
  #emergenciesSaid = new Set();

  constructor() {
    this.#showChoice();
    byId("speak").onclick = () => (this.#refused ? this.#resume() : this.#choose(!this.#on));
    for (const touch of ["click", "keyup"]) {
      document.addEventListener(touch, ({ target }) => this.#refused && target !== byId("speak") && this.#resume());
    }
    if (this.#on) this.say("Alerts will be spoken");
  }

  say(words) {
    if (!this.#on) return;
    const utterance = new SpeechSynthesisUtterance(words);
    utterance.onerror = ({ error }) => {
      if (error !== "not-allowed") return;
      this.#refused = true;
      this.#showChoice();
    };
    // What was being said is out of date by now.
    speechSynthesis.cancel();
    speechSynthesis.speak(utterance);
  }

  /** Each once, and again if it grows worse. */
  announce(alerts, source, emergencies = []) {
    const worstSaid = (alert) => this.#worstSaid.get(alertKey(alert)) ?? RANK.advisory;
    this.#source = source;
    this.#urgent = alerts.filter((alert) => RANK[alert.level] < RANK.advisory);
    const news = this.#urgent.filter((alert) => RANK[alert.level] < worstSaid(alert));
    this.#worstSaid = new Map(alerts.map((alert) => [alertKey(alert), Math.min(RANK[alert.level], worstSaid(alert))]));
    const declared = emergencies.filter((event) => !this.#emergenciesSaid.has(`${event.id} ${event.time}`));
    this.#emergenciesSaid = new Set(emergencies.map((event) => `${event.id} ${event.time}`));
    if (!this.#urgent.length && !emergencies.length) setText(byId("announcer"), "");
    if (!news.length && !declared.length) return;
    // New words cut off the last, so a test or an emergency must not push a real alert aside.
    const words = this.#words(news.some(({ test }) => !test) ? news : this.#urgent, declared);
    setText(byId("announcer"), words);
    this.say(words);
  }

  #words(alerts, emergencies = []) {
    const label = this.#source === "live" ? "" : `${this.#source}. `;
    const ofAlerts = alerts.slice(0, MOST_AT_ONCE).map((alert) => `${alert.test ? "test " : ""}${alert.level}. ${alert.text}.`);
    return label + [...ofAlerts, ...emergencies.map((event) => `emergency. ${emergencyWords(event)}.`)].join(" ");
  }

  #choose(on) {
    this.#on = on;
    localStorage.setItem(STORED_CHOICE, on ? "on" : "off");
    speechSynthesis.cancel();
    this.#resume();
  }

  /** Speaks what is on now, since that was not heard when it came. */
  #resume() {
    this.#refused = false;
    this.#showChoice();
    this.say(this.#urgent.length ? this.#words(this.#urgent) : "Alerts will be spoken");
  }

  #showChoice() {
    byId("speak").setAttribute("aria-pressed", this.#on);
    setText(byId("speak"), this.#refused ? "Tap for voice" : this.#on ? "Voice on" : "Voice off");
  }
}
