// What the keys and the mouse do to the labels.

/** @import {Interval, Open, Span} from "./types.js" */

import { draft } from "./audit.js";
import { toast } from "./dom.js";
import { labelsNow, outbox, post } from "./outbox.js";
import { clipped, gapsIn, lengthOf, spanAt, touching } from "./spans.js";
import { changed, selection, store, stretchHere } from "./store.js";
import { isDrawn, secondsInAPixel } from "./timeline/picture.js";
import { goTo } from "./view.js";

const FEWEST_PIXELS_FOR_A_BOUT = 4;
const MOST_SAMPLES_IN_A_PIXEL = { table: 25, sound: 2000 };
const TIME_TO_SEE = 500; // Milliseconds.

export const isLeaving = () => outbox.jobs.some((job) => ["leave_stretch", "answer_clip"].includes(job.name));

/** The time that a label's key would label. The timeline highlights it. @returns {Span | null} */
export function target() {
  const [stretch, labels, { cursor, view }] = [stretchHere(), labelsNow(), store];
  if (selection()) return selection();
  if (cursor < view.start || cursor > view.end) return null;
  const blanks = stretch ? gapsIn(labels, stretch) : [];
  const blank = blanks.find(({ start, end }) => start - 1e-5 <= cursor && cursor <= end + 1e-5);
  if (blank)
    return cursor > blank.start + 1e-5 ? { start: blank.start, end: Math.min(cursor, blank.end) } : blank;
  // Just after labelling, the cursor is at that label's end, and a second key corrects it.
  const own = spanAt(labels, cursor - 1e-5) ?? spanAt(labels, cursor);
  return own && { start: own.start, end: own.end };
}

/** @param {Interval} stroke  An empty label erases. */
export function paint(stroke) {
  const { start, end, label } = stroke;
  store.followsStretch = false;
  if (store.project?.audit) draft(stroke);
  else post("paint", { recording: store.open?.listing.name, start, end, label: label || null }, [stroke]);
}

/** @param {string} label  Empty to erase. */
export function labelTarget(label) {
  if (label) Object.assign(store, { brush: label, isErasing: false });
  changed();
  if (isLeaving() || store.isArriving) return;
  const span =
    label || selection()
      ? target()
      : (spanAt(labelsNow(), store.cursor - 1e-5) ?? spanAt(labelsNow(), store.cursor));
  if (!span) {
    toast(label ? `Drag on the row of your labels to paint “${label}”.` : "Select what to erase.");
    return;
  }
  paint({ start: span.start, end: span.end, label });
  Object.assign(store, { anchor: null, cursor: label ? span.end : span.start });
}

/** The stroke that moving a boundary amounts to. @param {number} from @param {number} to @returns {Interval} */
export function boundaryStroke(from, to) {
  const growing = labelsNow().find((each) => (to > from ? each.end : each.start) === from);
  return { start: Math.min(from, to), end: Math.max(from, to), label: growing?.label ?? "" };
}

/** @param {number} from @param {number} to */
export function moveBoundary(from, to) {
  if (store.project?.audit) draft(boundaryStroke(from, to));
  else
    post("move_boundary", { recording: store.open?.listing.name, old: from, new: to }, [
      boundaryStroke(from, to),
    ]);
}

/** The nearest boundary goes to the cursor. */
export function pullBoundary() {
  const edges = touching(labelsNow(), store.view).flatMap(({ start, end }) => [start, end]);
  const [nearest] = edges.sort((one, other) => Math.abs(one - store.cursor) - Math.abs(other - store.cursor));
  if (nearest === undefined) toast("No label's boundary is in view.");
  else if (nearest !== store.cursor) moveBoundary(nearest, store.cursor);
}

/** What is in view of the selection, or else of the stretch, or else all that is in view. */
export function toAccept() {
  const stretch = stretchHere();
  return clipped(selection() ?? (stretch && clipped(stretch, store.view)) ?? store.view, store.view);
}

export function accept() {
  const [open, span] = [store.open, toAccept()];
  if (!open || isLeaving() || store.isArriving) return;
  const blanks = span
    ? gapsIn(
        [...labelsNow(), ...open.implied].sort((one, other) => one.start - other.start),
        span,
      )
    : [];
  const strokes = predictedIn(open.predicted, blanks);
  const objection =
    span && strokes.length ? objectionTo(open, span, blanks) : "Nothing in view is left to accept.";
  if (objection || !span) {
    toast(objection);
    return;
  }
  const values = { recording: open.listing.name, start: span.start, end: span.end, edition: open.edition };
  post("accept_shown", values, strokes);
  Object.assign(store, { anchor: null, cursor: span.end });
}

/** @param {Interval[]} predicted @param {Span[]} blanks @returns {Interval[]} */
function predictedIn(predicted, blanks) {
  return blanks
    .flatMap((blank) => touching(predicted, blank).flatMap((each) => clipped(each, blank) ?? []))
    .map(({ start, end, label }) => ({ start, end, label, origin: "accepted" }));
}

/** Why the person cannot have seen these predictions, if so. @param {Open} open @param {Span} span @param {Span[]} blanks */
function objectionTo({ predicted, replaced, description }, span, blanks) {
  const [now, before] = [predicted, replaced.predicted].map((each) => predictedIn(each, blanks));
  if (!isDrawn() || (performance.now() - replaced.at < TIME_TO_SEE && differ(now, before))) {
    return "The picture has only just changed. Look, and accept again.";
  }
  const [stretch, pixel] = [stretchHere(), secondsInAPixel()];
  const coarsest = description.period * MOST_SAMPLES_IN_A_PIXEL[description.sound ? "sound" : "table"];
  const isCoarse = pixel > coarsest && lengthOf(store.view) > 4 * (stretch ? lengthOf(stretch) : 0);
  const isCrowded = now.length * FEWEST_PIXELS_FOR_A_BOUT > lengthOf(span) / pixel;
  return isCoarse || isCrowded ? "This is too small to check. Zoom in, and accept what you can see." : "";
}

/** By more than a person would notice. @param {Interval[]} some @param {Interval[]} others */
function differ(some, others) {
  const slack = 4 * secondsInAPixel();
  /** @param {Interval} each @param {number} at */
  const hasMoved = (each, at) =>
    each.label !== others[at].label || Math.abs(each.start - others[at].start) > slack;
  return some.length !== others.length || some.some(hasMoved);
}

/** @param {boolean} again  Whether to redo. */
export function takeBack(again) {
  if (store.draft.length && !isLeaving()) {
    Object.assign(store, { draft: [], cursor: store.draft[0].start });
    return;
  }
  post("take_back", { again }, [], (/** @type {[string | null, Span | null] | null} */ place) => {
    const [recording, span] = place ?? [];
    if (!place) toast(`There is nothing to ${again ? "redo" : "undo"}.`);
    if (!recording || !span) return;
    const isInView = recording === store.open?.listing.name && clipped(span, store.view);
    if (isInView) Object.assign(store, { anchor: null, cursor: again ? span.end : span.start });
    else goTo({ recording, ...span });
    changed();
  });
}
