// A person's labels are solid. Predictions are hatched, so that the two cannot be taken for each other.

/** @import {Band, Sheet} from "./canvas.js" */
/** @import {Picture} from "./feed.js" */
/** @import {Interval} from "../types.js" */

import { inkOn } from "../dom.js";
import { placeAfter, spanAt } from "../spans.js";
import { colourOf, store } from "../store.js";
import { FONT, GUTTER } from "./canvas.js";

const ROOM_FOR_A_NAME = 14; // Pixels.

/** @param {Interval} interval */
const isBackground = ({ label }) => label === store.project?.background;

/** Those in view, or if they are more than the pixels, the one at each pixel.
 * @param {Sheet} sheet @param {Interval[]} intervals */
export function visible(sheet, intervals) {
  const [first, last] = [sheet.span.start, sheet.span.end].map((time) => placeAfter(intervals, time));
  if (last - first < sheet.across)
    return intervals.slice(first, last + 1).filter((each) => each.start < sheet.span.end);
  /** @type {Interval[]} */
  const columns = [];
  for (let x = GUTTER; x < GUTTER + sheet.across; x++) {
    const [start, end] = [sheet.timeAt(x), sheet.timeAt(x + 1)];
    const own = spanAt(intervals, (start + end) / 2) ?? intervals[placeAfter(intervals, start)];
    if (own?.start < end) columns.push({ ...own, start, end });
  }
  return columns;
}

/** @param {Sheet} sheet @param {Band} band @param {Interval[]} labels @param {Interval[]} implied */
export function drawLabels(sheet, band, labels, implied) {
  const { pen, colours } = sheet;
  sheet.within(band, () => {
    sheet.fill(sheet.span, band, colours.panel);
    for (const each of visible(sheet, implied)) {
      sheet.fill(each, band, colourOf(each.label), 0.35);
      writeOn(sheet, band, each, each.label, colours.faint);
    }
    pen.font = `600 ${FONT}`;
    for (const each of visible(sheet, labels)) {
      const [[left, width], colour] = [sheet.extent(each, 2), colourOf(each.label)];
      Object.assign(pen, { fillStyle: colour, globalAlpha: each.isUnsaved ? 0.35 : 1 });
      pen.beginPath();
      pen.roundRect(left, band.top, width > 4 ? width - 1 : width, band.height, width > 8 ? 3 : 0);
      pen.fill();
      pen.globalAlpha = 1;
      const mark = each.isUnsaved ? " (not saved)" : each.origin === "accepted" ? " ✓" : "";
      writeOn(sheet, band, each, each.label + mark, each.isUnsaved ? colours.alarm : inkOn(colour));
    }
  });
}

/** @param {Sheet} sheet @param {Band} band @param {Interval[]} predicted */
export function drawPredictions(sheet, band, predicted) {
  const { pen, colours } = sheet;
  const bouts = visible(sheet, predicted);
  sheet.within(band, () => {
    for (const each of bouts) sheet.fill(each, band, colourOf(each.label), isBackground(each) ? 0.15 : 0.6);
    pen.beginPath();
    for (let x = GUTTER - band.height; x < sheet.width; x += 6) {
      pen.moveTo(x, band.top + band.height);
      pen.lineTo(x + band.height, band.top);
    }
    Object.assign(pen, { strokeStyle: colours.paper, lineWidth: 2, globalAlpha: 0.7 });
    pen.stroke();
    Object.assign(pen, { globalAlpha: 1, font: `italic ${FONT}` });
    for (const each of bouts.filter((bout) => !isBackground(bout))) {
      const [left, width] = sheet.extent(each, 2);
      pen.fillStyle = colourOf(each.label);
      pen.fillRect(left, band.top + band.height - 4, width > 4 ? width - 1 : width, 4);
      if (width > 4) sheet.rule(each.start, band, colourOf(each.label));
      writeOn(sheet, { top: band.top, height: band.height - 3 }, each, each.label, colours.ink);
    }
  });
}

/** @param {Sheet} sheet @param {Band} band @param {Picture} picture */
export function drawConfidence(sheet, band, picture) {
  const { pen, colours } = sheet;
  sheet.within(band, () => {
    pen.fillStyle = colours.line;
    /** @type {number[][]} */
    const columns = [];
    picture.rows[0].forEach((value, at) => {
      const [left, right] = [at, at + 1].map((edge) =>
        Math.round(sheet.x(picture.start + edge * picture.step)),
      );
      if (left < right && !Number.isNaN(value))
        columns.push([left, band.top + (1 - value) * (band.height - 1), right - left]);
    });
    pen.beginPath(); // As one shape, since seams would show between the columns.
    for (const [left, top, width] of columns) pen.rect(left, top, width, band.height);
    pen.fill();
    pen.fillStyle = colours.faint;
    columns.forEach(([left, top, width], at) => {
      const [before, topBefore, widthBefore] = columns[at - 1] ?? [];
      const joined = before + widthBefore === left ? topBefore : top;
      pen.fillRect(left, Math.min(top, joined), width, Math.abs(top - joined) + 1.2);
    });
  });
}

/** @param {Sheet} sheet @param {Band} band @param {Interval} interval @param {string} text @param {string} colour */
function writeOn(sheet, band, interval, text, colour) {
  const left = Math.max(GUTTER, sheet.x(interval.start));
  const room = Math.min(GUTTER + sheet.across, sheet.x(interval.end)) - left;
  const padding = Math.min(7, room / 5);
  if (room > ROOM_FOR_A_NAME)
    sheet.write(text, left + padding, band.top + band.height / 2, colour, room - padding - 2);
}
