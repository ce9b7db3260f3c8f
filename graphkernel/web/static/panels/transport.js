// The strip above the timeline: playing, where the cursor is, and what is shown.

/** @import {Open} from "../types.js" */

import { commandButton } from "../commands.js";
import { button, byId, chooser, element, fill } from "../dom.js";
import { hasMedia, isPlaying, player, setSpeed } from "../media/player.js";
import { labelsNow } from "../outbox.js";
import { lengthOf, spanAt } from "../spans.js";
import { selection, store } from "../store.js";
import { secondsInAPixel } from "../timeline/picture.js";
import { formatLength, formatTime } from "../times.js";
import { zoom } from "../view.js";
import { showBoutRules } from "./bout-rules.js";
import { showChannels, showVideo } from "./settings.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];

export function drawTransport() {
  const { open, project } = store;
  const [plays, hasVideos] = [open && hasMedia(open), Boolean(project?.videos.length)];
  const isTrained = project?.recordings.some((each) => each.predictions);
  fill("transport", [plays, isPlaying(), hasVideos, open?.description.sound, isTrained], () => {
    if (!open) return [];
    const loops = element("input", { type: "checkbox", checked: player.playsOnArrival });
    loops.onchange = () => {
      player.playsOnArrival = loops.checked;
      loops.blur();
    };
    const speeds = SPEEDS.map((speed) => /** @type {[string, string]} */ ([`${speed}`, `${speed}×`]));
    return [
      plays && commandButton("play", isPlaying() ? "Pause" : "Play", { className: "quiet" }),
      plays && chooser("Speed", speeds, `${player.speed}`, (speed) => setSpeed(Number(speed))),
      plays && element("label", { className: "row faint" }, loops, "Play each stretch"),
      element("span", { id: "position", className: "faint name" }),
      hasVideos && button({ className: "quiet" }, showVideo, "Video"),
      !open.description.sound && button({ className: "quiet" }, showChannels, "Channels"),
      isTrained && button({ className: "quiet" }, showBoutRules, "Bouts"),
      isTrained && commandButton("doubts", "Least sure", { className: "quiet" }),
      button({ className: "quiet", ariaLabel: "Zoom out" }, () => zoom(2, store.cursor), "−"),
      button({ className: "quiet", ariaLabel: "Zoom in" }, () => zoom(0.5, store.cursor), "+"),
    ];
  });
  if (open) byId("position").textContent = positionIn(open);
}

/** The time under the mouse, or else at the cursor, and what is there. @param {Open} open */
function positionIn({ description, predicted, implied }) {
  const [time, chosen] = [store.pointer ?? store.playhead ?? store.cursor, selection()];
  const [own, bout] = [spanAt(labelsNow(), time) ?? spanAt(implied, time), spanAt(predicted, time)];
  return [
    formatTime(description, time, Math.min(1, Math.max(secondsInAPixel(), description.period))),
    chosen && `${formatLength(lengthOf(chosen), description.clock === "rows")} selected`,
    own && `${own.origin === "accepted" ? "accepted" : "labelled"} “${own.label}”`,
    bout && `predicted “${bout.label}”, ${Math.round(100 * (bout.confidence ?? 0))}% sure`,
  ]
    .filter(Boolean)
    .join(" · ");
}
