// Answering the clips of an audit. An answer is drawn here, and sent once it covers its clip.

/** @import {Interval} from "./types.js" */

import { toast } from "./dom.js";
import { post } from "./outbox.js";
import { clipped, gapsIn, painted } from "./spans.js";
import { changed, store, stretchHere } from "./store.js";

export function toggleAudit() {
  store.followsStretch = true;
  if (store.project?.audit) post("close_audit", {});
  else post("open_audit", { adds_clips: false });
}

export function addClips() {
  store.followsStretch = true;
  post("open_audit", { adds_clips: true });
}

/** @param {Interval} stroke */
export function draft(stroke) {
  const clip = stretchHere();
  const inside = clip && clipped(stroke, clip);
  if (!clip || !inside) {
    toast("In an audit, only the clip takes labels.");
    return;
  }
  store.draft = painted(store.draft, inside);
  if (!gapsIn(store.draft, clip).length) sendAnswer(store.draft);
  changed();
}

/** @param {Interval[] | null} intervals  Null for "cannot tell". */
export function sendAnswer(intervals) {
  store.followsStretch = true;
  const rows = intervals?.map(({ start, end, label }) => [start, end, label]) ?? null;
  post("answer_clip", { ...store.project?.stretch, intervals: rows });
}
