// Moving the view and the cursor.

/** @import {Place, Span} from "./types.js" */

import { labelsNow } from "./outbox.js";
import { clamp, lengthOf } from "./spans.js";
import { changed, store, stretchHere } from "./store.js";
import { openRecording } from "./sync.js";
import { picturesInView } from "./timeline/picture.js";
import { snapped } from "./times.js";

const FEWEST_SAMPLES = 8;
const SAMPLES_AROUND_A_BOUT = 100;
const SECONDS_OF_SOUND_AROUND_A_BOUT = 1;

/** @param {number} start @param {number} length */
export function setView(start, length) {
  if (!store.open) return;
  const { listing, description } = store.open;
  const fitting = clamp(
    length,
    Math.min(FEWEST_SAMPLES * description.period, lengthOf(listing)),
    lengthOf(listing),
  );
  const first = clamp(start, listing.start, listing.end - fitting);
  Object.assign(store, { view: { start: first, end: first + fitting }, pointer: null });
  picturesInView(); // The server can work while the page waits for its next frame.
  store.followsStretch = false;
  changed();
}

/** @param {number} factor  Above 1 shows more. @param {number} around  The time that stays in its place. */
export function zoom(factor, around) {
  const { view, open } = store;
  if (factor < 1 && open && lengthOf(view) <= 1.001 * FEWEST_SAMPLES * open.description.period) return;
  const pivot = view.start <= around && around <= view.end ? around : (view.start + view.end) / 2;
  setView(pivot - factor * (pivot - view.start), factor * lengthOf(view));
}

/** @param {number} share  Of the view. */
export function pan(share) {
  setView(store.view.start + share * lengthOf(store.view), lengthOf(store.view));
}

/** Bring a time into view, if it is not. @param {number} time */
export function reveal(time) {
  const [{ start, end }, length] = [store.view, lengthOf(store.view)];
  if (time < start || time > end) setView(time - (time < start ? 0.8 : 0.2) * length, length);
}

/** @param {number} time @param {boolean} isSelecting */
export function moveCursor(time, isSelecting) {
  if (!store.open) return;
  store.anchor = isSelecting ? (store.anchor ?? store.cursor) : null;
  store.cursor = time;
  store.followsStretch = false;
  reveal(time);
  changed();
}

/** By at least one sample. @param {number} seconds @param {boolean} isSelecting */
export function stepCursor(seconds, isSelecting) {
  if (!store.open) return;
  const step = Math.sign(seconds) * Math.max(Math.abs(seconds), store.open.description.period, 1e-4);
  moveCursor(snapped(store.open, store.cursor + step), isSelecting);
}

/** To the next edge of a label, a predicted bout or the stretch. @param {1 | -1} way @param {boolean} isSelecting */
export function stepToBoundary(way, isSelecting) {
  if (!store.open) return;
  const spans = [
    ...labelsNow(),
    ...store.open.predicted,
    stretchHere() ?? store.open.listing,
    store.open.listing,
  ];
  const ahead = spans
    .flatMap(({ start, end }) => [start, end])
    .filter((time) => way * (time - store.cursor) > 1e-5);
  if (ahead.length)
    moveCursor(
      ahead.reduce((one, other) => (way * (one - other) < 0 ? one : other)),
      isSelecting,
    );
}

/** @param {Span} span */
export function select(span) {
  Object.assign(store, { anchor: span.start, cursor: span.end });
  changed();
}

/** Show a place with its context, and tell whether that worked. @param {Place} place
 * @param {number} widths  How many times as much to show. */
export async function goTo(place, widths = 2.5) {
  if (!(await openRecording(place.recording)) || !store.open) return false;
  const { sound, period } = store.open.description;
  const least = sound ? SECONDS_OF_SOUND_AROUND_A_BOUT : SAMPLES_AROUND_A_BOUT * period;
  const length = Math.max(widths * lengthOf(place), least);
  setView((place.start + place.end - length) / 2, length);
  moveCursor(place.start, false);
  return true;
}

/** @param {1 | -1} way */
export function stepRecording(way) {
  const all = store.project?.recordings ?? [];
  const at = all.findIndex((each) => each.name === store.open?.listing.name);
  if (all.length) openRecording(all[(at + way + all.length) % all.length].name);
}
