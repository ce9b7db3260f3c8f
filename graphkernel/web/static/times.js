// Times as a person reads them.

/** @import {Description, Open, Span} from "./types.js" */

import { clamp } from "./spans.js";

const DAY = 86400;
const ROUND_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

/** @param {Description} description @param {number} time */
function zoneAt({ clock, zones }, time) {
  return clock === "date" ? (zones.findLast(([since]) => since <= time) ?? zones[0])[1] : 0;
}

/** @param {Description} description @param {number} time */
export function formatDay(description, time) {
  const day = new Date(1000 * (time + zoneAt(description, time)));
  return day.toLocaleDateString("en-GB", {
    timeZone: "UTC",
    weekday: "short",
    day: "numeric",
    month: "short",
  });
}

/** With as many digits as tell times apart that differ by `step`.
 * @param {Description} description @param {number} time @param {number} step */
export function formatTime(description, time, step) {
  if (description.clock === "rows") return Math.floor(time + 1e-6).toLocaleString("en");
  const isDate = description.clock === "date";
  const digits = clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 6);
  const exact = Number(Math.abs(time + zoneAt(description, time)).toFixed(digits));
  const rest = isDate ? exact % DAY : exact;
  const [hours, minutes] = [Math.floor(rest / 3600), `${Math.floor(rest / 60) % 60}`];
  const seconds = (rest % 60).toFixed(digits).padStart(digits ? 3 + digits : 2, "0");
  if (!isDate)
    return `${time < 0 && exact ? "−" : ""}${hours ? `${hours}:${minutes.padStart(2, "0")}` : minutes}:${seconds}`;
  return `${`${hours}`.padStart(2, "0")}:${minutes.padStart(2, "0")}${step < 60 ? `:${seconds}` : ""}`;
}

/** @param {number} length @param {boolean} countsRows */
export function formatLength(length, countsRows) {
  if (countsRows) return `${Math.round(length).toLocaleString("en")} rows`;
  /** @type {[string, number, number][]} Each unit, its seconds, and from when on it is used. */
  const units = [
    ["days", DAY, 2 * DAY],
    ["h", 3600, 7200],
    ["min", 60, 120],
    ["s", 1, 0.1],
    ["ms", 0.001, 1e-9],
  ];
  const [name, seconds] = units.find(([, , from]) => length >= from) ?? ["s", 1];
  const count = length / seconds;
  return `${Number(count.toPrecision(count < 100 ? 2 : 3))} ${name}`;
}

/** Round times in the view, at least `least` apart.
 * @param {Description} description @param {Span} view @param {number} least */
export function ticksIn(description, view, least) {
  /** @param {number} most */
  const decimal = (most) =>
    [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(most))).find((each) => each >= most) ??
    most;
  let step = decimal(description.clock === "rows" ? Math.max(1, least) : least);
  if (description.clock !== "rows" && least > 1) {
    step = ROUND_STEPS.find((each) => each >= least) ?? DAY * decimal(Math.max(1, least / DAY));
  }
  const zone = zoneAt(description, view.start);
  const first = Math.ceil((view.start + zone) / step);
  const length = Math.max(0, Math.floor((view.end + zone) / step) - first + 1);
  return Array.from({ length }, (_, at) => (first + at) * step - zone).map((time) => {
    const isMidnight = description.clock === "date" && Math.abs((time + zone) % DAY) < step / 2;
    return { time, text: isMidnight ? formatDay(description, time) : formatTime(description, time, step) };
  });
}

/** The nearest time at which a sample starts, but for a sound no finer than a tenth of a millisecond.
 * @param {Open} open @param {number} time */
export function snapped({ listing, description }, time) {
  const step = description.sound ? 1e-4 : description.period;
  const onGrid = listing.start + Math.round((time - listing.start) / step) * step;
  // Rounding up would leave the sample out of an interval that starts here.
  return clamp(Math.floor(onGrid * 1e6 + 0.25) / 1e6, listing.start, listing.end);
}
