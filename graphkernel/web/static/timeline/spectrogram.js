// A spectrogram in the ink of the page.

/** @import {Band, Sheet} from "./canvas.js" */
/** @import {Picture} from "./feed.js" */

const MOST_LEVELS = 120; // Half decibels, from the loudest to the faintest that shows.
const FEWEST_LEVELS = 40;

/** @typedef {{faintest: number, loudest: number, nRows: number}} Contrast */

/** @type {WeakMap<Picture, Contrast>} */
const contrasts = new WeakMap();
/** @type {WeakMap<Picture, {key: string, image: OffscreenCanvas}>} */
const images = new WeakMap();

/** The noise stays blank, and the pitches above all sound are left out. @param {Picture} picture */
export function contrastOf(picture) {
  const known = contrasts.get(picture);
  if (known) return known;
  const sorted = Uint8Array.from(
    picture.rows.flatMap((row) => [...row.filter((level, at) => level && at % 3 === 0)]),
  ).sort();
  const loudest = sorted[Math.floor(0.9995 * sorted.length)] ?? 255;
  const faintest = Math.min(
    loudest - FEWEST_LEVELS,
    Math.max(loudest - MOST_LEVELS, sorted[sorted.length >> 3] ?? 0),
  );
  const highest = picture.rows.findLastIndex((row) =>
    row.some((level) => level > faintest + FEWEST_LEVELS / 2),
  );
  const contrast = { faintest, loudest, nRows: Math.min(picture.rows.length, Math.max(16, highest + 3)) };
  contrasts.set(picture, contrast);
  return contrast;
}

/** @param {Sheet} sheet @param {Band} band @param {Picture} picture @param {Contrast} contrast */
export function drawSpectrogram(sheet, band, picture, contrast) {
  const key = JSON.stringify([contrast, sheet.colours.ink]);
  const known = images.get(picture);
  const image = known?.key === key ? known.image : imageOf(picture, contrast, sheet.colours.ink);
  images.set(picture, { key, image });
  const left = sheet.x(picture.start);
  sheet.within(band, () =>
    sheet.pen.drawImage(image, left, band.top, sheet.x(picture.end) - left, band.height),
  );
}

/** @param {Picture} picture @param {Contrast} contrast @param {string} ink */
function imageOf({ rows }, { faintest, loudest, nRows }, ink) {
  const width = rows[0].length;
  const image = new OffscreenCanvas(width, nRows);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (image.getContext("2d"));
  const pixels = pen.createImageData(width, nRows);
  const opacities = Uint8ClampedArray.from(
    { length: 256 },
    (_, level) => 255 * Math.max(0, (level - faintest) / (loudest - faintest)) ** 1.3,
  );
  for (let row = 0; row < nRows; row++) {
    const levels = rows[nRows - 1 - row];
    for (let at = 0; at < width; at++) pixels.data[4 * (row * width + at) + 3] = opacities[levels[at]];
  }
  pen.putImageData(pixels, 0, 0);
  Object.assign(pen, { globalCompositeOperation: "source-in", fillStyle: ink });
  pen.fillRect(0, 0, width, nRows);
  return image;
}
