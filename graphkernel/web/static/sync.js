// Keeping the store as the server has it.

/** @import {Listing, Open, Problem, Project} from "./types.js" */

import { act, asRefusal, fetchPart, request } from "./api.js";
import { changed, store } from "./store.js";

const PAUSE_WHEN_SEEN = 150; // Milliseconds.
const PAUSE_WHEN_HIDDEN = 1500;
const SAMPLES_AT_FIRST = 3000;
const SECONDS_OF_SOUND_AT_FIRST = 6;

/** @type {(() => void)[]} */
const listeners = [];
/** @type {string | null} The recording that is being fetched, or is on the screen. */
let wanted = null;
/** @type {Promise<unknown>} */
let lastSync = Promise.resolve();

/** @param {() => void} listener */
export function onNews(listener) {
  listeners.push(listener);
}

/** Fetch what has changed. Each call waits for the one before, so that no old answer replaces a new one. */
export function sync() {
  lastSync = lastSync.then(fetchNews).then(
    () => setSilence(null),
    (error) => setSilence(asRefusal(error).problem),
  );
  return lastSync;
}

export async function keepInSync() {
  await sync();
  setTimeout(keepInSync, document.hidden ? PAUSE_WHEN_HIDDEN : PAUSE_WHEN_SEEN);
}

/** Put a recording on the screen. False if it cannot be, or if another has been asked for meanwhile.
 * @param {string} name */
export async function openRecording(name) {
  const listing = store.project?.recordings.find((each) => each.name === name);
  if (!listing) return false;
  wanted = name;
  if (store.open?.listing.name === name && store.open.listing.samples === listing.samples) return true;
  act("look_at", { recording: name }).catch(() => {}); // It only orders the learner's work.
  try {
    const [description, labels] = await Promise.all(
      ["description", "labels"].map((part) => fetchPart(listing, part)),
    );
    if (wanted !== name) return false;
    const [before, replaced] = [store.open, { predicted: [], at: 0 }];
    store.open = {
      listing: { ...listing, predictions: null },
      description,
      ...labels,
      predicted: [],
      edition: null,
      replaced,
    };
    store.pictureFault = "";
    arrange(/** @type {Open} */ (store.open), before);
    sync();
    return true;
  } catch (error) {
    if (wanted === name) Object.assign(store, { open: null, pictureFault: asRefusal(error).message });
    return false;
  } finally {
    changed();
  }
}

/** @param {Open} open @param {Open | null} before */
function arrange({ listing, description }, before) {
  const names = [description, before?.description].map((each) => `${each?.channels.map(({ name }) => name)}`);
  if (names[0] !== names[1]) store.channels = null;
  if (before?.listing.name === listing.name && before.listing.end === listing.end) return;
  const length = description.sound ? SECONDS_OF_SOUND_AT_FIRST : SAMPLES_AT_FIRST * description.period;
  const view = { start: listing.start, end: Math.min(listing.end, listing.start + length) };
  Object.assign(store, { view, cursor: listing.start, anchor: null, stroke: null });
}

async function fetchNews() {
  const response = await request(`api/state?since=${store.project?.revision}`);
  if (response.status !== 204) {
    /** @type {Project} */
    const project = await response.json();
    if (store.project && store.project.id !== project.id) {
      throw asRefusal("The server now has another folder. Reload the page to see that one.");
    }
    store.project = project;
    changed();
  }
  const recordings = store.project?.recordings ?? [];
  const listing = recordings.find((each) => each.name === wanted);
  if (store.open && store.open.listing.name === wanted && listing) {
    if (store.open.listing.samples === listing.samples) await update(store.open, listing);
    else await openRecording(listing.name);
  } else if (!listing && wanted !== null) {
    [wanted, store.open] = [null, null];
  }
  for (const listener of listeners) listener();
  if (wanted === null && recordings.length) openRecording(recordings[0].name);
}

/** @param {Open} open @param {Listing} listing */
async function update(open, listing) {
  if (open.listing === listing) return;
  if (open.listing.labels !== listing.labels) Object.assign(open, await fetchPart(listing, "labels"));
  if (open.listing.predictions !== listing.predictions) {
    /** @type {{edition: string | null, bouts: [number, number, string, number][]}} */
    const { edition, bouts } = await fetchPart(listing, "predictions");
    open.replaced = { predicted: open.predicted, at: performance.now() };
    open.predicted = bouts.map(([start, end, label, confidence]) => ({ start, end, label, confidence }));
    open.edition = edition;
  }
  open.listing = listing;
  changed();
}

/** @param {Problem | null} problem */
function setSilence(problem) {
  if (store.silence?.message !== problem?.message) changed();
  store.silence = problem;
}
