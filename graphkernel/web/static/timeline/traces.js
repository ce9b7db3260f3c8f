// One channel as a line, or from afar as the band between its lows and highs.

/** @import {Band, Sheet} from "./canvas.js" */
/** @import {Picture} from "./feed.js" */
/** @import {Span} from "../types.js" */

const PIXELS_FOR_A_DOT = 7;
const STEPS_IN_A_GAP = 2.5;

/** A channel's lows and highs, which are the same where single samples show.
 * @param {Picture} picture @param {number} place  Among the picture's channels. @param {number} count */
function rowsOf({ rows }, place, count) {
  return [rows[1 + place], rows[1 + place + (rows.length > 1 + count ? count : 0)]];
}

/** The lowest and the highest value in view, counted from the channel's low.
 * @param {Picture} picture @param {number} place @param {number} count @param {Span} view */
export function rangeInView(picture, place, count, view) {
  const [lows, highs] = rowsOf(picture, place, count);
  let [low, high] = [Infinity, -Infinity];
  picture.rows[0].forEach((since, at) => {
    if (picture.start + since < view.start || picture.start + since > view.end || Number.isNaN(lows[at]))
      return;
    [low, high] = [Math.min(low, lows[at]), Math.max(high, highs[at])];
  });
  return low < high ? [low, high] : null;
}

/**
 * @param {Sheet} sheet @param {Band} band @param {Picture} picture @param {number} place @param {number} count
 * @param {number[]} range  The values at the bottom and at the top. @param {number} period
 */
export function drawTrace(sheet, band, picture, place, count, [low, high], period) {
  const { pen } = sheet;
  const [times, [lows, highs]] = [picture.rows[0], rowsOf(picture, place, count)];
  const padding = Math.min(6, band.height / 8);
  /** @param {number} value */
  const y = (value) => band.top + padding + ((high - value) / (high - low)) * (band.height - 2 * padding);
  const longest = STEPS_IN_A_GAP * Math.max(period, lows === highs ? 0 : picture.step);
  const hasDots =
    lows === highs && sheet.x(sheet.span.start + period) - sheet.x(sheet.span.start) > PIXELS_FOR_A_DOT;
  sheet.within(band, () => {
    Object.assign(pen, {
      strokeStyle: sheet.colours.trace,
      fillStyle: sheet.colours.trace,
      lineJoin: "bevel",
    });
    pen.beginPath();
    const [left, scale] = [sheet.x(picture.start), sheet.across / (sheet.span.end - sheet.span.start)];
    const reach = scale * Math.max(period, picture.step);
    let last = -1;
    for (let at = 0; at < times.length; at++) {
      const x = left + scale * times[at];
      if (Number.isNaN(lows[at]) || x < -reach || x > sheet.width + 2 * reach) continue;
      const isJoined = times[at] - times[last] <= longest;
      if (lows !== highs) {
        // Rectangles are far quicker than a path that zigzags through each column.
        const top = y(isJoined ? Math.max(highs[at], lows[last]) : highs[at]);
        const bottom = y(isJoined ? Math.min(lows[at], highs[last]) : lows[at]);
        pen.fillRect(x, top - 0.5, Math.max(1, scale * picture.step), bottom - top + 1);
      } else {
        pen[isJoined ? "lineTo" : "moveTo"](x, y(lows[at]));
        if (hasDots) pen.fillRect(x - 1.5, y(lows[at]) - 1.5, 3, 3);
        else if (!isJoined) pen.fillRect(x - 0.5, y(lows[at]) - 0.5, 1.5, 1.5);
      }
      last = at;
    }
    pen.stroke();
  });
}
