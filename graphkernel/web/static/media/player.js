// Playing. The sound keeps the time if there is one, or else the video, or else the page.

/** @import {Open, Span} from "../types.js" */
/** @import {Playing} from "./speaker.js" */

import { asRefusal } from "../api.js";
import { toast } from "../dom.js";
import { clipped, lengthOf } from "../spans.js";
import { changed, selection, store, stretchHere } from "../store.js";
import { snapped } from "../times.js";
import { moveCursor, reveal, stepCursor } from "../view.js";
import { filmOf } from "./film.js";
import { loadClip } from "./speaker.js";

const SECONDS_IN_A_CLIP = 60;
const ROWS_IN_A_SECOND = 30; // Without a clock.

export const player = { speed: 1, playsOnArrival: true };

/** @type {{open: Open, span: Span, loops: boolean, from: number, tick: number, sound?: Playing | null} | null} */
let run = null;

export const isPlaying = () => run !== null;

/** @param {Open} open */
export const hasMedia = ({ description }) =>
  Boolean(description.sound || description.video || description.points.length);

export function togglePlaying() {
  const [{ open, cursor, playhead }, stretch] = [store, stretchHere()];
  if (!open) return;
  if (run) {
    stopPlaying();
    if (playhead !== null && !selection()) moveCursor(snapped(open, playhead), false);
    return;
  }
  const isInStretch =
    stretch && stretch.start <= cursor && cursor <= stretch.end && clipped(stretch, store.view);
  const loop = selection() ?? (isInStretch ? stretch : null);
  const isInView = store.view.start <= cursor && cursor < store.view.end;
  if (loop) play(open, loop, true, loop.start < cursor && cursor < loop.end ? cursor : loop.start);
  else playOn(open, isInView ? cursor : store.view.start);
}

/** @param {Span} span */
export function playOnArrival(span) {
  stopPlaying();
  if (!store.open || !hasMedia(store.open) || !player.playsOnArrival) return;
  // No browser makes a sound before the person has touched the page.
  if (!store.open.description.sound || navigator.userActivation.hasBeenActive)
    play(store.open, span, true, span.start);
}

export function stopPlaying() {
  run?.sound?.stop();
  [run, store.playhead] = [null, null];
  changed();
}

/** @param {number} speed */
export function setSpeed(speed) {
  player.speed = speed;
  if (run) play(run.open, run.span, run.loops, store.playhead ?? run.from);
}

/** One frame of the video, or else one sample. @param {1 | -1} way @param {boolean} isSelecting */
export function stepFrame(way, isSelecting) {
  if (run) togglePlaying();
  const time = filmOf(store.open)?.timeOfFrameBeside(store.cursor, way);
  if (time === undefined || !store.open) stepCursor(way * 1e-9, isSelecting);
  else if (store.open.listing.start <= time && time <= store.open.listing.end) moveCursor(time, isSelecting);
}

/** Before each frame of the page. */
export function advancePlayer() {
  if (run && run.open.listing.name !== store.open?.listing.name) stopPlaying();
  if (!run || run.sound === null) {
    filmOf(store.open)?.hold(store.playhead ?? store.cursor);
    return;
  }
  const { open, span, sound, loops } = run;
  const [film, now, before] = [filmOf(store.open), performance.now() / 1000, store.playhead ?? run.from];
  const pace = open.description.clock === "rows" ? 1 / (film?.pace || 1 / ROWS_IN_A_SECOND) : 1;
  let time = sound
    ? run.from + sound.seconds()
    : (film?.timeWhilePlaying() ?? before + (now - run.tick) * pace * player.speed);
  run.tick = now;
  if (time >= span.end && !loops) {
    stopPlaying();
    if (span.end < open.listing.end) playOn(open, span.end);
    return;
  }
  if (time >= span.end) time = sound ? span.start + ((time - span.start) % lengthOf(span)) : span.start;
  film?.play(time, player.speed, time < before - 1e-3);
  store.playhead = time;
  if (!loops) reveal(time);
  changed();
}

/** @param {Open} open @param {number} from */
function playOn(open, from) {
  const most = open.description.sound
    ? Math.min(SECONDS_IN_A_CLIP, open.description.sound.longest_clip)
    : Infinity;
  play(open, { start: from, end: Math.min(open.listing.end, from + most) }, false, from);
}

/** @param {Open} open @param {Span} span @param {boolean} loops @param {number} from */
async function play(open, span, loops, from) {
  stopPlaying();
  filmOf(open)?.hold(from);
  const own = {
    open,
    span,
    loops,
    from,
    tick: performance.now() / 1000,
    sound: open.description.sound ? null : undefined,
  };
  [run, store.playhead] = [own, from];
  if (!open.description.sound) return;
  try {
    const start = await loadClip(open, span);
    if (run === own) run.sound = start(from, player.speed, loops);
  } catch (error) {
    stopPlaying();
    toast(asRefusal(error).message);
  }
  changed();
}
