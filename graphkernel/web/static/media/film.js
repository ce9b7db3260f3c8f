// A recording's video. The browser plays it if it can, and otherwise the server sends it frame by frame.

/** @import {Open, Pairing} from "../types.js" */

import { addressOf, asRefusal, request } from "../api.js";
import { lengthOf } from "../spans.js";
import { changed } from "../store.js";

const MOST_DRIFT = 0.15; // Seconds.
const USUAL_RATE = 30;
const FRAMES_TO_TELL_A_RATE = 4;

/** @type {Film | null} */
let current = null;

/** @param {Open | null} open */
export function filmOf(open) {
  const pairing = open?.description.video;
  if (current && current.pairing !== pairing) current.close();
  if (!open || !pairing) current = null;
  else if (current?.pairing !== pairing) current = new Film(open, pairing);
  return current;
}

class Film {
  #element = document.createElement("video");
  #isNative = true;
  #isFetching = false;
  /** @type {number | null} The frame that was last asked for. */
  #asked = null;
  /** @type {ImageBitmap | null} */
  #still = null;
  /** @type {number | null} */
  #measuredRate = null;
  fault = "";

  /** @param {Open} open @param {Pairing} pairing */
  constructor({ listing, description }, pairing) {
    this.listing = listing;
    this.pairing = pairing;
    this.hasOwnSound = !description.sound;
    const element = this.#element;
    /** A browser that knows only the sound of a file opens it without a picture. */
    const judge = () => {
      this.#isNative = !element.error && element.videoWidth > 0;
      this.#asked = null;
      changed();
    };
    Object.assign(element, { preload: "auto", onloadedmetadata: judge, onerror: judge });
    element.onloadeddata = element.onseeked = changed;
    element.src = addressOf(listing, "video", { of: listing.samples });
    if (!pairing.rate) this.#measureRate([]);
  }

  get rate() {
    return this.pairing.rate ?? this.#measuredRate ?? USUAL_RATE;
  }

  /** Seconds of the video in one of the recording, or in one row. */
  get pace() {
    return this.pairing.pace ?? (this.#element.duration || 0) / lengthOf(this.listing);
  }

  /** What to draw, and its size in the pixels that poses count. */
  get picture() {
    const element = this.#element;
    const image = this.#isNative
      ? element.readyState >= element.HAVE_METADATA
        ? element
        : null
      : this.#still;
    const size = this.#isNative ? [element.videoWidth, element.videoHeight] : this.pairing.size;
    return image && size && { image, size };
  }

  /** Whether the picture is of the time that was last asked for. */
  get isSettled() {
    return this.#isNative ? !this.#element.seeking && this.#element.readyState > 1 : !this.#isFetching;
  }

  /** @param {number} time */
  frameAt(time) {
    return Math.floor((time - this.pairing.zero) * this.pace * this.rate + 0.01);
  }

  /** @param {number} time */
  covers(time) {
    const seconds = (time - this.pairing.zero) * this.pace;
    return this.frameAt(time) >= 0 && !(seconds > (this.pairing.duration ?? this.#element.duration));
  }

  /** @param {number} time @param {1 | -1} way */
  timeOfFrameBeside(time, way) {
    const exact = this.pairing.zero + (this.frameAt(time) + way) / this.rate / this.pace;
    return Number.isFinite(exact) ? Math.floor(exact * 1e6 + 0.25) / 1e6 : undefined;
  }

  /** Stand still at a time of the recording. @param {number} time */
  hold(time) {
    const element = this.#element;
    if (!element.paused) {
      element.pause();
      this.#asked = null;
    }
    if (this.fault && !this.pairing.rate) return; // The server cannot decode it either.
    const frame = Math.max(0, this.frameAt(time));
    if (
      frame === this.#asked ||
      this.#isFetching ||
      (this.#isNative && (element.seeking || !element.readyState))
    )
      return;
    this.#asked = frame;
    const middle = (frame + 0.5) / this.rate; // At its edge, rounding would decide which frame shows.
    if (this.#isNative) element.currentTime = middle;
    else this.#fetchStill(middle);
  }

  /** @param {number} time @param {number} speed @param {boolean} hasJumped */
  play(time, speed, hasJumped) {
    const [element, seconds] = [this.#element, (time - this.pairing.zero) * this.pace];
    if (!this.#isNative || !element.readyState || !this.covers(time + 0.5 / this.rate / this.pace)) {
      this.hold(time);
      return;
    }
    if (hasJumped || (!element.seeking && Math.abs(element.currentTime - seconds) > MOST_DRIFT))
      element.currentTime = seconds;
    element.playbackRate = speed;
    element.muted = !(this.hasOwnSound && navigator.userActivation.hasBeenActive);
    if (element.paused) element.play().catch(() => {}); // A pause may come before it has begun.
  }

  timeWhilePlaying() {
    return this.#element.paused ? null : this.pairing.zero + this.#element.currentTime / this.pace;
  }

  close() {
    Object.assign(this.#element, { onerror: null, src: "" });
  }

  /** @param {number} time */
  async #fetchStill(time) {
    this.#isFetching = true;
    try {
      const still = await createImageBitmap(
        await (await request(addressOf(this.listing, "frame", { time }))).blob(),
      );
      this.#still?.close();
      [this.#still, this.fault] = [still, ""];
    } catch (error) {
      this.fault = asRefusal(error).message;
    }
    this.#isFetching = false;
    changed();
  }

  /** Without PyAV the server cannot tell, so it is taken from frames that play. @param {number[]} times */
  #measureRate(times) {
    this.#element.requestVideoFrameCallback((_, { mediaTime }) => {
      const all = this.#element.paused ? [] : [...times, mediaTime];
      const steps = all
        .slice(1)
        .map((time, at) => time - all[at])
        .filter((step) => step > 1e-3);
      if (steps.length < FRAMES_TO_TELL_A_RATE) this.#measureRate(all);
      else this.#measuredRate = 1 / Math.min(...steps);
    });
  }
}
