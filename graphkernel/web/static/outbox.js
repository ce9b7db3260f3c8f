// Edits on their way to the files, one after another. They are drawn at once, and kept until they are saved.

/** @import {Interval, Problem} from "./types.js" */

import { act, asRefusal, problemOf } from "./api.js";
import { painted } from "./spans.js";
import { changed, store } from "./store.js";
import { sync } from "./sync.js";

const PAUSE_BEFORE_TRYING_AGAIN = 2000; // Milliseconds.

/**
 * @typedef {object} Job
 * @property {string} name  Of the act.
 * @property {Record<string, unknown>} values
 * @property {Interval[]} strokes  What it will do to the labels of `values.recording`.
 * @property {(result: any) => void} [onSaved]
 * @property {boolean} [hasFailed]
 */

export const outbox = {
  /** @type {Job[]} */
  jobs: [],
  /** @type {Problem | null} Why the first job is still here, or else why one was refused. */
  failure: null,
};

let isSending = false;
let retryTimer = 0;

/** @param {string} name @param {Record<string, unknown>} values @param {Interval[]} [strokes]
 * @param {(result: any) => void} [onSaved] */
export function post(name, values, strokes = [], onSaved = undefined) {
  outbox.jobs.push({ name, values, strokes, onSaved });
  changed();
  sendAll();
}

export async function sendAll() {
  if (isSending) return;
  isSending = true;
  clearTimeout(retryTimer);
  while (outbox.jobs.length && (await send(outbox.jobs[0]))) outbox.jobs.shift();
  isSending = false;
  changed();
}

export function discard() {
  outbox.jobs.splice(isSending ? 1 : 0);
  outbox.failure = null;
  changed();
}

/** Whether the job is done with. @param {Job} job */
async function send(job) {
  try {
    const result = await act(job.name, job.values);
    await sync();
    if (job.hasFailed) outbox.failure = null;
    job.onSaved?.(result);
    return true;
  } catch (error) {
    const refusal = asRefusal(error);
    outbox.failure = refusal.problem;
    // A stroke means the same later, as when another tool has finished saving the file.
    job.hasFailed = job.name === "paint" || (refusal.mayPass && job.strokes.length > 0);
    if (job.hasFailed) retryTimer = setTimeout(sendAll, PAUSE_BEFORE_TRYING_AGAIN);
    // Going on to the next stretch would vouch for this one without the edit.
    else outbox.jobs = outbox.jobs.filter((each) => each === job || each.name !== "leave_stretch");
    return !job.hasFailed;
  }
}

/** The labels of the recording on the screen, with the edits that are on their way and the drag in hand. */
export function labelsNow() {
  const { open, stroke } = store;
  const own = outbox.jobs.filter((job) => job.values.recording === open?.listing.name);
  const isUnsaved = outbox.jobs.some((job) => job.hasFailed);
  const strokes = own.flatMap((job) => job.strokes.map((each) => ({ ...each, isUnsaved })));
  return [...strokes, ...(stroke ? [stroke] : [])].reduce(
    painted,
    store.project?.audit ? store.draft : (open?.drawn ?? []),
  );
}

const storageKey = () => `unsaved ${store.project?.id}`;

/** What the last page of this project could not save. It waits for a word, since the files may have moved on. */
export function recoverUnsaved() {
  const kept = JSON.parse(localStorage.getItem(storageKey()) ?? "[]");
  localStorage.removeItem(storageKey());
  if (!kept.length) return;
  outbox.jobs.push(...kept.map((/** @type {Job} */ job) => ({ ...job, hasFailed: true })));
  outbox.failure = problemOf("The page was closed first.");
}

addEventListener("beforeunload", (event) => {
  if (outbox.jobs.some((job) => job.hasFailed)) event.preventDefault();
});

addEventListener("pagehide", () => {
  const unsent = outbox.jobs.filter(
    (job, place) => job.strokes.length && (place || job.hasFailed || !isSending),
  );
  if (unsent.length) localStorage.setItem(storageKey(), JSON.stringify(unsent));
});
