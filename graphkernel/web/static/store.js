// All that the page shows. Whoever changes it calls `changed`, and everything is drawn before the next frame.

/** @import {Interval, Open, Problem, Project, Span} from "./types.js" */

export const store = {
  /** @type {Project | null} */
  project: null,
  /** @type {Open | null} */
  open: null,
  /** @type {Span} */
  view: { start: 0, end: 1 },
  cursor: 0,
  /** @type {number | null} The selection lies between this and the cursor. */
  anchor: null,
  /** @type {number | null} */
  playhead: null,
  /** @type {number | null} The time under the mouse. */
  pointer: null,
  /** @type {string | null} The label that the mouse paints. */
  brush: null,
  isErasing: false,
  /** @type {Interval | null} What a drag would paint. An empty label erases. */
  stroke: null,
  /** @type {Interval[]} The answer to a clip of the audit, so far. */
  draft: [],
  /** @type {number[] | null} */
  channels: null,
  /** @type {boolean | null} Whether each trace is scaled to the view, once the person has said. */
  fitsTraces: null,
  /** Whether the view goes to the next stretch when that comes. Not if the person has begun other work. */
  followsStretch: true,
  /** Whether the view is on its way there. A key that came too early must not label the old place. */
  isArriving: false,
  /** @type {Problem | null} Why the server does not answer. */
  silence: null,
  /** Why there is no picture. */
  pictureFault: "",
};

/** @type {(() => void)[]} */
const drawers = [];
let isScheduled = false;

/** @param {() => void} draw */
export function onChange(draw) {
  drawers.push(draw);
}

export function changed() {
  if (isScheduled) return;
  isScheduled = true;
  requestAnimationFrame(() => {
    isScheduled = false;
    for (const draw of drawers) draw();
  });
}

/** @returns {Span | null} */
export function selection() {
  const { anchor, cursor } = store;
  if (anchor === null || anchor === cursor) return null;
  return { start: Math.min(anchor, cursor), end: Math.max(anchor, cursor) };
}

/** The suggested stretch, if it is in the recording on the screen. */
export function stretchHere() {
  const stretch = store.project?.stretch;
  return stretch && stretch.recording === store.open?.listing.name ? stretch : null;
}

/** @param {string} label */
export function colourOf(label) {
  return store.project?.labels.find((each) => each.name === label)?.colour ?? "#888888";
}
