// The pictures of the signal in view, and whether a person can see it yet.

import { lengthOf } from "../spans.js";
import { store } from "../store.js";
import { Sheet } from "./canvas.js";
import { Feed } from "./feed.js";

export const feeds = {
  traces: new Feed("traces", 0.25),
  spectrogram: new Feed("spectrogram", 0.1),
  confidence: new Feed("confidence", 0.25),
  wholeTraces: new Feed("traces", 0),
  wholeSpectrogram: new Feed("spectrogram", 0),
};

/** @type {unknown[]} */
let drawn = [];

/** The best that there are of the view. Better ones are sent for. */
export function picturesInView() {
  const { open, view } = store;
  if (!open) return {};
  const { across } = new Sheet("timeline", view);
  return {
    traces: feeds.traces.of(open.listing, view, across, { channels: `${shownChannels()}` }),
    spectrogram: open.description.sound && feeds.spectrogram.of(open.listing, view, across),
  };
}

export function noteDrawn() {
  const isCurrent = feeds.traces.isCurrent && (!store.open?.description.sound || feeds.spectrogram.isCurrent);
  drawn = isCurrent ? [store.open, store.view] : [];
}

/** @type {string | undefined} */
let firstDrawn;

/** The whole of a sound must be indexed first, which must not hold up the first picture. @param {number} pixels */
export function wholeSpectrogram(pixels) {
  const listing = store.open?.listing;
  if (isDrawn()) firstDrawn = listing?.id;
  return listing && firstDrawn === listing.id ? feeds.wholeSpectrogram.of(listing, listing, pixels) : null;
}

export const isDrawn = () => drawn[0] === store.open && drawn[1] === store.view;

export const secondsInAPixel = () => lengthOf(store.view) / new Sheet("timeline", store.view).across;

export const shownChannels = () => store.channels ?? store.open?.description.channels_at_first ?? [];
