// Playing a clip of the sound.

/** @import {Open, Span} from "../types.js" */

import { addressOf, fetchMatrix } from "../api.js";
import { clamp, lengthOf } from "../spans.js";

/** @type {AudioContext | null} */
let context = null;

/** @typedef {{stop: () => void, seconds: () => number}} Playing  `seconds` of the recording have been heard. */

/** Fetch a clip, and give what starts it. @param {Open} open @param {Span} clip */
export async function loadClip({ listing, description }, clip) {
  const [samples] = await fetchMatrix(addressOf(listing, "sound", { start: clip.start, end: clip.end }));
  context ??= new AudioContext();
  const speaker = context;
  // Browsers take only ordinary rates, so that of ultrasound goes into the speed.
  const sampleRate = clamp(Math.round(1 / description.period), 8000, 96000);
  const buffer = new AudioBuffer({ length: Math.max(1, samples.length), sampleRate });
  buffer.copyToChannel(Float32Array.from(samples), 0);
  let peak = 0.05; // A faint recording is made louder, but only so much.
  for (const sample of samples) peak = Math.max(peak, Math.abs(sample));

  /** @param {number} from @param {number} speed @param {boolean} loop @returns {Playing} */
  return (from, speed, loop) => {
    const pace = buffer.duration / lengthOf(clip);
    const source = new AudioBufferSourceNode(speaker, { buffer, loop, playbackRate: speed * pace });
    source.connect(new GainNode(speaker, { gain: 0.7 / peak })).connect(speaker.destination);
    speaker.resume();
    source.start(0, (from - clip.start) * pace);
    const began = speaker.currentTime;
    return { stop: () => source.stop(), seconds: () => (speaker.currentTime - began) * speed };
  };
}
