// From one stretch to the next, and through the predicted bouts.

/** @import {Bout, Place} from "./types.js" */

import { act, asRefusal } from "./api.js";
import { sendAnswer } from "./audit.js";
import { toast } from "./dom.js";
import { isLeaving } from "./editing.js";
import { playOnArrival } from "./media/player.js";
import { labelsNow, post } from "./outbox.js";
import { ask } from "./panels/questions.js";
import { clipped, gapsIn, lengthOf } from "./spans.js";
import { selection, store, stretchHere } from "./store.js";
import { isDrawn } from "./timeline/picture.js";
import { goTo, select } from "./view.js";

const CLIPS_IN_VIEW = 15;
const SHARE_LEFT_BLANK = 0.15; // Less is only how exactly a person draws.

/** @type {string | null} The stretch that was on the screen whole. */
let seen = null;
let lastStretch = "";
/** @type {Bout | null} */
let lastBout = null;

/** @param {Place | null | undefined} place */
const keyOf = (place) => JSON.stringify(place ?? null);

export function followStretch() {
  const stretch = store.project?.stretch;
  if (keyOf(stretch) === lastStretch) return;
  [lastStretch, store.draft] = [keyOf(stretch), []];
  if (store.followsStretch) showStretch();
}

export async function showStretch() {
  const { stretch, audit } = store.project ?? {};
  if (!stretch) return;
  store.isArriving = true;
  const hasArrived = await goTo(stretch, audit ? CLIPS_IN_VIEW : undefined);
  store.isArriving = false;
  const margin = audit ? lengthOf(stretch) : 0; // A clip alone is too brief to make sense of.
  const played = clipped({ start: stretch.start - margin, end: stretch.end + margin }, store.view);
  if (hasArrived && played) playOnArrival(played);
}

export function noteWhatIsSeen() {
  const [stretch, { view }] = [stretchHere(), store];
  if (stretch && isDrawn() && view.start <= stretch.start + 1e-5 && stretch.end <= view.end + 1e-5)
    seen = keyOf(stretch);
}

/** Whether the stretch has been seen, and the person is still at it. */
export function isAtStretch() {
  const stretch = stretchHere();
  return stretch !== null && seen === keyOf(stretch) && clipped(stretch, store.view) !== null;
}

export function finish() {
  const { project } = store;
  const stretch = project?.stretch;
  if (!project || isLeaving() || store.isArriving) return;
  if (!stretch || !isAtStretch()) {
    store.followsStretch = true;
    showStretch();
    return;
  }
  if (project.audit) {
    if (store.draft.length || project.background) sendAnswer(store.draft);
    else toast("Press a label's key, or S if you cannot tell.");
    return;
  }
  const blank = gapsIn(labelsNow(), stretch).reduce((sum, gap) => sum + lengthOf(gap), 0);
  if (blank > SHARE_LEFT_BLANK * lengthOf(stretch) && !project.background && !project.is_partial) {
    ask("You left some of this stretch blank", project.questions.blank, () => leave(stretch, true));
  } else {
    leave(stretch, true);
  }
}

export function skip() {
  const stretch = store.project?.stretch;
  if (!stretch || isLeaving() || store.isArriving) return;
  if (store.project?.audit) sendAnswer(null);
  else leave(stretch, false);
}

/** @param {Place} stretch @param {boolean} isFinished */
function leave(stretch, isFinished) {
  store.followsStretch = true;
  post("leave_stretch", { ...stretch, is_finished: isFinished });
}

/** @param {string | null} label  Null goes back to the stretches that teach most. */
export function seek(label) {
  store.followsStretch = true;
  post("seek", { label });
}

/** @param {boolean} isLater */
export function stepThroughBouts(isLater) {
  if (!store.open || !store.brush) {
    toast("Choose a label first.");
    return;
  }
  const [label, time] = [store.brush, selection()?.start ?? store.cursor];
  const found = act("bout_beside", { label, recording: store.open.listing.name, time, is_later: isLater });
  visit(found, `No bout of “${label}” is predicted outside your labels.`, "Predicted bout");
}

/** @param {boolean} isLater */
export function stepThroughDoubts(isLater) {
  const isAtOne = lastBout?.start === selection()?.start || lastBout?.end === store.cursor;
  const found = act("unsure_bout", {
    confidence: (isAtOne && lastBout?.confidence) || -1,
    is_later: isLater,
  });
  visit(found, "Nothing is predicted outside your labels.", "Least sure bout");
}

/** @param {Promise<Bout | null>} found @param {string} ifNone @param {string} noun */
async function visit(found, ifNone, noun) {
  try {
    const bout = await found;
    if (!bout) toast(ifNone);
    if (!bout || !(await goTo({ recording: bout.sequence, start: bout.start, end: bout.end }))) return;
    lastBout = bout;
    select(bout);
    playOnArrival(bout);
    toast(
      `${noun} ${bout.place + 1} of ${bout.count}: “${bout.label}”, ${Math.round(100 * bout.confidence)}% sure`,
    );
  } catch (error) {
    toast(asRefusal(error).message);
  }
}
