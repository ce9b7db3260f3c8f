// What the canvases share.

/** @import {Span} from "../types.js" */

import { byId } from "../dom.js";
import { lengthOf } from "../spans.js";

export const GUTTER = 104; // For the rows' names.
export const MARGIN = 14;
export const FONT = "12px system-ui, sans-serif";
const COLOURS = /** @type {const} */ ([
  "paper",
  "panel",
  "line",
  "grid",
  "ink",
  "faint",
  "trace",
  "accent",
  "veil",
  "alarm",
]);

/** @typedef {{top: number, height: number}} Band */

/** A canvas that is ready to draw on, in the page's pixels, with a span of time across it. */
export class Sheet {
  /** @param {string} id @param {Span} span */
  constructor(id, span) {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId(id));
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.span = span;
    this.width = this.canvas.clientWidth;
    this.height = this.canvas.clientHeight;
    this.across = Math.max(1, this.width - GUTTER - MARGIN);
    const style = getComputedStyle(document.documentElement);
    const colours = COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]);
    this.colours = /** @type {Record<typeof COLOURS[number], string>} */ (Object.fromEntries(colours));
  }

  cleared() {
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * devicePixelRatio));
    if (this.canvas.width !== width || this.canvas.height !== height)
      Object.assign(this.canvas, { width, height });
    this.pen.reset();
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.pen, { font: FONT, textBaseline: "middle" });
    return this;
  }

  /** @param {number} time */
  x(time) {
    return GUTTER + ((time - this.span.start) / lengthOf(this.span)) * this.across;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.span.start + ((x - GUTTER) / this.across) * lengthOf(this.span);
  }

  /** The left and the width of a span, cut a little outside the sheet. Even the briefest has a width.
   * @param {Span} span */
  extent(span, least = 1) {
    const left = Math.max(GUTTER - 10, this.x(span.start));
    return [left, Math.max(least, Math.min(this.width + 10, this.x(span.end)) - left)];
  }

  /** @param {Span} span @param {Band} band @param {string} colour */
  fill(span, band, colour, opacity = 1) {
    if (span.end <= this.span.start || span.start >= this.span.end || span.end <= span.start) return;
    const [left, width] = this.extent(span);
    Object.assign(this.pen, { fillStyle: colour, globalAlpha: opacity });
    this.pen.fillRect(left, band.top, width, band.height);
    this.pen.globalAlpha = 1;
  }

  /** @param {number} time @param {Band} band @param {string} colour */
  rule(time, band, colour, width = 1) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(Math.round(this.x(time) - width / 2), band.top, width, band.height);
  }

  /** Cut short with an ellipsis if it is wider than `room`.
   * @param {string} text @param {number} x @param {number} y @param {string} colour */
  write(text, x, y, colour, room = Infinity) {
    let shown = text.slice(0, 200);
    while (shown.length > 1 && this.pen.measureText(shown).width > room) shown = `${shown.slice(0, -2)}…`;
    this.pen.fillStyle = colour;
    if (shown !== "…" && this.pen.measureText(shown).width <= room) this.pen.fillText(shown, x, y);
  }

  /** @param {string} text @param {Band} band */
  name(text, band, colour = this.colours.faint) {
    let shown = text.slice(-40); // Channels differ at the end of their names.
    while (this.pen.measureText(shown).width > GUTTER - MARGIN - 6) shown = `…${shown.slice(2)}`;
    this.write(shown, MARGIN, band.top + band.height / 2, colour);
  }

  /** @param {Band} band @param {() => void} draw */
  within(band, draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(GUTTER, band.top, this.across, band.height);
    this.pen.clip();
    draw();
    this.pen.restore();
  }
}

/** The timeline's rows. @param {number} height */
export function bandsOf(height) {
  return {
    axis: { top: 0, height: 22 },
    signal: { top: 22, height: Math.max(20, height - 138) },
    labels: { top: height - 110, height: 34 },
    predicted: { top: height - 68, height: 24 },
    confidence: { top: height - 37, height: 30 },
    all: { top: 22, height: height - 26 },
  };
}
