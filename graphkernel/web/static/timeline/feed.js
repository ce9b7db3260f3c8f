// Pictures from the server. The last one is stretched and shifted until the next has come.

/** @import {Row} from "../api.js" */
/** @import {Listing, Span} from "../types.js" */

import { addressOf, asRefusal, fetchMatrix } from "../api.js";
import { changed } from "../store.js";

const PAUSE_AFTER_A_FAULT = 3000; // Milliseconds.

/** @typedef {Span & {rows: Row[], step: number, subject: string, edition: string}} Picture */

export class Feed {
  /** @type {Picture | null} */
  #picture = null;
  #isWaiting = false;
  isCurrent = false;
  fault = "";

  /** @param {string} part  Of a recording's address. @param {number} margin  To fetch on each side, in views. */
  constructor(part, margin) {
    this.part = part;
    this.margin = margin;
  }

  /**
   * The best picture so far. A better one is fetched if there is one, but never two at a time.
   * @param {Listing} recording @param {Span} view @param {number} pixels
   * @param {Record<string, string>} [query]
   * @param {string} [edition]  A picture of an earlier edition is shown until the new one has come.
   */
  of(recording, view, pixels, query = {}, edition = "") {
    const subject = JSON.stringify([recording.id, recording.samples, query]);
    // Columns lie on a fixed grid, so that they do not shimmer in a pan.
    const step = 2 ** (Math.floor(2 * Math.log2((view.end - view.start) / Math.min(pixels, 3000))) / 2);
    const picture = this.#picture?.subject === subject ? this.#picture : null;
    const covers = picture !== null && picture.start <= view.start && view.end <= picture.end;
    this.isCurrent = covers && picture.step === step && picture.edition === edition;
    if (!this.isCurrent && !this.#isWaiting) {
      const margin = this.margin * (view.end - view.start) + step;
      const first = Math.floor((view.start - recording.start - margin) / step);
      const width = Math.ceil((view.end - recording.start + margin) / step) - first;
      const span = { start: recording.start + first * step, end: recording.start + (first + width) * step };
      this.#fetch(addressOf(recording, this.part, { ...query, ...span, width }), {
        ...span,
        step,
        subject,
        edition,
      });
    }
    return picture;
  }

  /** @param {string} address @param {Omit<Picture, "rows">} facts */
  async #fetch(address, facts) {
    this.#isWaiting = true;
    try {
      this.#picture = { ...facts, rows: await fetchMatrix(address) };
      this.fault = "";
    } catch (error) {
      this.fault = asRefusal(error).message;
      changed();
      await new Promise((resolve) => setTimeout(resolve, PAUSE_AFTER_A_FAULT));
    }
    this.#isWaiting = false;
    changed();
  }
}
