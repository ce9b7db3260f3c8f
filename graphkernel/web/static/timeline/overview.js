// The whole recording, with a frame around what the timeline shows.

import { labelsNow } from "../outbox.js";
import { lengthOf } from "../spans.js";
import { colourOf, store, stretchHere } from "../store.js";
import { formatLength } from "../times.js";
import { Sheet } from "./canvas.js";
import { feeds, shownChannels, wholeSpectrogram } from "./picture.js";
import { visible } from "./rows.js";
import { contrastOf, drawSpectrogram } from "./spectrogram.js";
import { drawTrace } from "./traces.js";

const SIGNAL = { top: 7, height: 28 };
const LABELS = { top: 37, height: 8 };
const PREDICTED = { top: 47, height: 4 };
const ALL = { top: 4, height: 50 };

export function drawOverview() {
  const { open, view } = store;
  const sheet = new Sheet("overview", open?.listing ?? view).cleared();
  if (!open) return;
  const [{ listing, description }, { pen, colours }] = [open, sheet];
  sheet.name("Overview", { top: 12, height: 16 });
  sheet.name(formatLength(lengthOf(listing), description.clock === "rows"), { top: 29, height: 16 });
  pen.globalAlpha = 0.55;
  if (description.sound) {
    const picture = wholeSpectrogram(sheet.across);
    if (picture) drawSpectrogram(sheet, SIGNAL, picture, contrastOf(picture));
  } else {
    const [channel] = shownChannels();
    const picture = feeds.wholeTraces.of(listing, listing, sheet.across, { channels: `${channel}` });
    const { low, high } = description.channels[channel];
    if (picture) drawTrace(sheet, SIGNAL, picture, 0, 1, [0, high - low], description.period);
  }
  for (const each of visible(sheet, open.implied)) sheet.fill(each, LABELS, colourOf(each.label));
  for (const each of visible(sheet, labelsNow())) sheet.fill(each, LABELS, colourOf(each.label));
  for (const each of visible(sheet, open.predicted)) sheet.fill(each, PREDICTED, colourOf(each.label), 0.55);
  const stretch = stretchHere();
  if (stretch) sheet.fill(stretch, { top: 0, height: 4 }, colours.accent);
  const [left, width] = sheet.extent(view, 3);
  Object.assign(pen, { globalAlpha: 1, strokeStyle: colours.ink, lineWidth: 1.5 });
  pen.strokeRect(left, ALL.top, width, ALL.height);
}
