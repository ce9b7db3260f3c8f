// The timeline: the signal, and below it the person's labels, the predictions and the confidence.

/** @import {Band} from "./canvas.js" */
/** @import {Open} from "../types.js" */

import { byId } from "../dom.js";
import { target } from "../editing.js";
import { labelsNow } from "../outbox.js";
import { lengthOf } from "../spans.js";
import { store, stretchHere } from "../store.js";
import { formatDay, ticksIn } from "../times.js";
import { bandsOf, FONT, GUTTER, MARGIN, Sheet } from "./canvas.js";
import { feeds, isDrawn, noteDrawn, picturesInView, shownChannels, wholeSpectrogram } from "./picture.js";
import { drawConfidence, drawLabels, drawPredictions } from "./rows.js";
import { contrastOf, drawSpectrogram } from "./spectrogram.js";
import { drawTrace, rangeInView } from "./traces.js";

const PIXELS_BETWEEN_TICKS = 95;
const HEIGHT_FOR_A_SCALE = 56;

export function drawTimeline() {
  const { open, view, project } = store;
  const sheet = new Sheet("timeline", view).cleared();
  if (open) {
    const bands = bandsOf(sheet.height);
    drawAxis(sheet, open, bands.axis, bands.signal);
    (open.description.sound ? drawSound : drawChannels)(sheet, open, bands.signal);
    drawRows(sheet, open, bands);
    drawMarks(sheet, bands);
    noteDrawn();
  }
  const waiting = project?.obstacle ? "" : `${project?.reading?.stage ?? "Opening"}…`;
  const text = open ? feeds.traces.fault || feeds.spectrogram.fault : store.pictureFault || waiting;
  byId("waiting").textContent = store.silence ? "" : text;
  sheet.canvas.ariaBusy = `${!(open && isDrawn())}`;
  Object.assign(sheet.canvas.dataset, view, {
    labels: open?.listing.labels,
    predictions: open?.edition && !open.listing.is_behind ? open.edition : "",
  });
}

/** @param {Sheet} sheet @param {Open} open @param {Band} band @param {Band} below */
function drawAxis(sheet, { description }, band, below) {
  const { span, colours } = sheet;
  const unit = { date: formatDay(description, span.start), rows: "Row", elapsed: "" }[description.clock];
  sheet.name(unit, band);
  sheet.within({ top: 0, height: sheet.height }, () => {
    for (const { time, text } of ticksIn(
      description,
      span,
      (PIXELS_BETWEEN_TICKS * lengthOf(span)) / sheet.across,
    )) {
      sheet.rule(time, { top: 5, height: band.height - 5 }, colours.line);
      if (!description.sound) sheet.rule(time, below, colours.grid);
      const room = GUTTER + sheet.across - sheet.x(time) - 5;
      if (sheet.pen.measureText(text).width < room)
        sheet.write(text, sheet.x(time) + 5, band.height / 2, colours.faint);
    }
    sheet.fill(span, { top: band.height - 1, height: 1 }, colours.line);
  });
}

/** @param {Sheet} sheet @param {Open} open @param {Band} band */
function drawChannels(sheet, { description }, band) {
  const channels = shownChannels();
  const picture = picturesInView().traces;
  channels.forEach((channel, place) => {
    const own = {
      top: band.top + (place * band.height) / channels.length,
      height: band.height / channels.length,
    };
    const { name, low, high } = description.channels[channel];
    // A point moves little in a few seconds, beside the size of its arena.
    const fits = store.fitsTraces ?? description.points.length > 0;
    const fitted = picture && fits ? rangeInView(picture, place, channels.length, sheet.span) : null;
    const range = fitted ?? [0, high - low];
    if (own.height > 11) sheet.name(name, own, sheet.colours.ink);
    if (own.height > HEIGHT_FOR_A_SCALE)
      drawScale(
        sheet,
        own,
        range.map((value) => rounded(low + value, range[1] - range[0])),
      );
    sheet.within(own, () =>
      sheet.fill(sheet.span, { top: Math.floor(own.top + own.height - 1), height: 1 }, sheet.colours.grid),
    );
    if (picture) drawTrace(sheet, own, picture, place, channels.length, range, description.period);
  });
}

/** @param {Sheet} sheet @param {Open} open @param {Band} band */
function drawSound(sheet, { description }, band) {
  const wave = { top: band.top, height: Math.min(64, band.height / 5) };
  const rest = { top: wave.top + wave.height, height: band.height - wave.height };
  const { traces: samples, spectrogram: picture } = picturesInView();
  sheet.name("Waveform", wave, sheet.colours.ink);
  sheet.name("Spectrogram", rest, sheet.colours.ink);
  if (samples) {
    const swing = Math.max(
      ...(rangeInView(samples, 0, 1, sheet.span) ?? [0]).map((value) => Math.abs(value - 1)),
    );
    drawTrace(sheet, wave, samples, 0, 1, [1 - swing, 1 + swing], description.period);
  }
  if (!picture) return;
  // With the contrast of the whole, a silence does not look loud.
  const contrast = contrastOf(wholeSpectrogram(sheet.across) ?? picture);
  drawSpectrogram(sheet, rest, picture, contrast);
  const highest = (contrast.nRows - 1) / (picture.rows.length - 1) / description.period / 2000;
  drawScale(sheet, rest, ["0", `${rounded(highest, highest)} kHz`]);
}

/** @param {Sheet} sheet @param {Band} band @param {string[]} ends */
function drawScale(sheet, band, [low, high]) {
  Object.assign(sheet.pen, { textAlign: "right", font: FONT.replace("12", "10") });
  sheet.write(high, GUTTER - 6, band.top + 9, sheet.colours.faint, GUTTER - MARGIN);
  sheet.write(low, GUTTER - 6, band.top + band.height - 9, sheet.colours.faint, GUTTER - MARGIN);
  Object.assign(sheet.pen, { textAlign: "left", font: FONT });
}

/** @param {number} value @param {number} range */
function rounded(value, range) {
  return `${Number(value.toFixed(Math.min(20, Math.max(0, 1 - Math.floor(Math.log10(range))))))}`.replace(
    "-",
    "−",
  );
}

/** @param {Sheet} sheet @param {Open} open @param {ReturnType<typeof bandsOf>} bands */
function drawRows(sheet, open, { labels, predicted, confidence }) {
  sheet.pen.font = `600 ${FONT}`;
  sheet.name(store.project?.audit ? "Your answer" : "Your labels", labels, sheet.colours.ink);
  sheet.pen.font = `italic ${FONT}`;
  sheet.name("Predicted", predicted);
  sheet.name("Confidence", confidence);
  sheet.pen.font = FONT;
  drawLabels(sheet, labels, labelsNow(), open.implied);
  if (open.edition) {
    drawPredictions(sheet, predicted, open.predicted);
    const picture = feeds.confidence.of(open.listing, sheet.span, sheet.across, {}, open.edition);
    if (picture) drawConfidence(sheet, confidence, picture);
  } else {
    sheet.write(whyNoPredictions(), GUTTER + 7, predicted.top + predicted.height / 2, sheet.colours.faint);
  }
}

function whyNoPredictions() {
  const { audit, labels, hindrance } = store.project ?? {};
  if (audit) return "Hidden during the audit";
  if (!labels?.some((each) => each.time)) return "These appear once there are labels";
  return hindrance ? "There is no model yet" : "On their way";
}

/** The stretch, what a key would label, the cursor and the playhead.
 * @param {Sheet} sheet @param {ReturnType<typeof bandsOf>} bands */
function drawMarks(sheet, { signal, labels, all }) {
  const [{ pen, colours, span }, stretch, aim] = [sheet, stretchHere(), store.stroke ?? target()];
  sheet.within({ top: 0, height: sheet.height }, () => {
    if (stretch && stretch.start < span.end && span.start < stretch.end) {
      sheet.fill({ start: span.start, end: stretch.start }, signal, colours.veil, 0.5);
      sheet.fill({ start: stretch.end, end: span.end }, signal, colours.veil, 0.5);
      sheet.fill(stretch, { top: signal.top - 2, height: 3 }, colours.accent);
      for (const edge of [stretch.start, stretch.end]) sheet.rule(edge, all, colours.accent);
    }
    if (aim && aim.start < span.end && span.start < aim.end) {
      const [left, width] = sheet.extent(aim);
      sheet.fill(aim, signal, colours.accent, 0.09);
      Object.assign(pen, { strokeStyle: colours.accent, lineWidth: 2 });
      pen.setLineDash([5, 3]);
      pen.strokeRect(left, labels.top - 2, width, labels.height + 4);
    }
    sheet.rule(store.cursor, all, colours.ink, 2);
    if (store.playhead !== null) sheet.rule(store.playhead, all, colours.alarm, 2);
  });
}
