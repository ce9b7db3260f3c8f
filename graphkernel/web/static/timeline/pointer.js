// The mouse on the timeline and on the overview.

/** @import {Open} from "../types.js" */

import { byId, toast } from "../dom.js";
import { boundaryStroke, moveBoundary, paint } from "../editing.js";
import { stopPlaying } from "../media/player.js";
import { labelsNow } from "../outbox.js";
import { clamp, lengthOf, spanAt, touching } from "../spans.js";
import { changed, store, stretchHere } from "../store.js";
import { snapped } from "../times.js";
import { moveCursor, pan, select, setView, zoom } from "../view.js";
import { bandsOf, GUTTER, Sheet } from "./canvas.js";
import { secondsInAPixel } from "./picture.js";

const PIXELS_OF_A_CLICK = 3;
const PIXELS_TO_GRAB = 5;

/** @typedef {{move: (event: PointerEvent) => void, drop?: () => void, click?: () => void}} Gesture */

export function listenToPointer() {
  const [timeline, overview] = ["timeline", "overview"].map(byId);
  follow(timeline, gestureOnTimeline);
  follow(overview, gestureOnOverview);
  timeline.addEventListener("pointermove", hover);
  timeline.addEventListener("pointerleave", () => {
    store.pointer = null;
    changed();
  });
  timeline.addEventListener("contextmenu", (event) => event.preventDefault());
  for (const canvas of [timeline, overview]) canvas.addEventListener("wheel", onWheel, { passive: false });
}

/** @param {HTMLElement} canvas @param {(event: PointerEvent, open: Open) => Gesture} begin */
function follow(canvas, begin) {
  canvas.onpointerdown = (down) => {
    const { open } = store;
    if (!open || down.offsetX < GUTTER - PIXELS_TO_GRAB) return;
    const gesture = begin(down, open);
    let hasMoved = false;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      hasMoved ||= Math.abs(event.offsetX - down.offsetX) > PIXELS_OF_A_CLICK;
      if (hasMoved) gesture.move(event);
      store.followsStretch = false;
      changed();
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      if (event.type === "pointerup" && store.open === open) (hasMoved ? gesture.drop : gesture.click)?.();
      store.stroke = null;
      changed();
    };
  };
}

/** @param {MouseEvent} event */
function rowAt({ offsetY }) {
  const { signal, labels, predicted } = bandsOf(byId("timeline").clientHeight);
  if (offsetY < signal.top) return "axis";
  if (offsetY < labels.top - 3) return "signal";
  return offsetY < predicted.top - 3 ? "labels" : "predicted";
}

/** @param {MouseEvent} event */
const timeAt = (event) =>
  clamp(new Sheet("timeline", store.view).timeAt(event.offsetX), store.view.start, store.view.end);

/** The nearest of some times, if it is within reach. @param {number[]} times @param {number} time */
function near(times, time) {
  const [nearest] = times.toSorted((one, other) => Math.abs(one - time) - Math.abs(other - time));
  return Math.abs(nearest - time) <= PIXELS_TO_GRAB * secondsInAPixel() ? nearest : null;
}

const edgesInView = () => touching(labelsNow(), store.view).flatMap(({ start, end }) => [start, end]);

/** @param {PointerEvent} event @param {Open} open @returns {Gesture} */
function gestureOnTimeline(event, open) {
  const [row, stretch] = [rowAt(event), stretchHere()];
  const edges = [...edgesInView(), ...(stretch ? [stretch.start, stretch.end] : [])];
  const grabbed =
    row === "labels" && event.button === 0 && !event.shiftKey ? near(edgesInView(), timeAt(event)) : null;
  /** Edges pull, so that no sliver is left between two labels. @param {PointerEvent} at */
  const timeOf = (at) =>
    near(
      edges.filter((edge) => edge !== grabbed),
      timeAt(at),
    ) ?? snapped(open, timeAt(at));
  const from = timeOf(event);
  if (row === "axis" || event.button === 1) return panning(event);
  stopPlaying();
  const click = () => {
    const own = row !== "signal" && spanAt(row === "labels" ? labelsNow() : open.predicted, timeAt(event));
    if (own) select(own);
    else moveCursor(from, event.shiftKey);
  };
  if (grabbed !== null && !store.isErasing) return { click, ...movingBoundary(grabbed, timeOf) };
  if (row === "labels")
    return { click, ...painting(from, event.button === 2 || store.isErasing ? "" : store.brush, timeOf) };
  return { click, move: (at) => Object.assign(store, { anchor: from, cursor: timeOf(at) }) };
}

/** @param {PointerEvent} down @returns {Gesture} */
function panning(down) {
  const [{ view }, pixel] = [store, secondsInAPixel()];
  return { move: (at) => setView(view.start - (at.offsetX - down.offsetX) * pixel, lengthOf(view)) };
}

/** @param {number} from @param {string | null} label @param {(event: PointerEvent) => number} timeOf @returns {Gesture} */
function painting(from, label, timeOf) {
  if (label === null) return { move: () => toast("Make a label first: press N.") };
  return {
    move(at) {
      store.stroke = null;
      const to = timeOf(at);
      Object.assign(store, { anchor: null, cursor: to });
      if (to !== from) store.stroke = { start: Math.min(from, to), end: Math.max(from, to), label };
    },
    drop: () => store.stroke && paint(store.stroke),
  };
}

/** It cannot pass the other end of either label. @param {number} from @param {(event: PointerEvent) => number} timeOf
 * @returns {Gesture} */
function movingBoundary(from, timeOf) {
  const labels = labelsNow();
  const earliest = labels.find((each) => each.end === from)?.start ?? -Infinity;
  const latest = labels.find((each) => each.start === from)?.end ?? Infinity;
  return {
    move(at) {
      Object.assign(store, { stroke: null, anchor: null, cursor: clamp(timeOf(at), earliest, latest) });
      if (store.cursor !== from) store.stroke = boundaryStroke(from, store.cursor);
    },
    drop() {
      store.stroke = null;
      if (store.cursor !== from) moveBoundary(from, store.cursor);
    },
  };
}

/** @param {PointerEvent} event @param {Open} open @returns {Gesture} */
function gestureOnOverview(event, open) {
  const [sheet, { view }] = [new Sheet("overview", open.listing), store];
  const time = sheet.timeAt(event.offsetX);
  const held = view.start <= time && time <= view.end ? time - view.start : lengthOf(view) / 2;
  /** @param {PointerEvent} at */
  const move = (at) => setView(sheet.timeAt(at.offsetX) - held, lengthOf(view));
  return { move, click: () => move(event) };
}

/** @param {PointerEvent} event */
function hover(event) {
  store.pointer = event.offsetX < GUTTER ? null : timeAt(event);
  changed();
  if (event.buttons) return;
  const row = rowAt(event);
  const isOnEdge = row === "labels" && !store.isErasing && near(edgesInView(), timeAt(event)) !== null;
  const shapes = { axis: "grab", signal: "text", labels: "crosshair", predicted: "pointer" };
  byId("timeline").style.cursor = store.pointer === null ? "" : isOnEdge ? "ew-resize" : shapes[row];
}

/** @param {WheelEvent} event */
function onWheel(event) {
  event.preventDefault();
  const pixels = event.deltaMode ? 30 : 1;
  const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
  if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
    pan((sideways * pixels * secondsInAPixel()) / lengthOf(store.view));
  } else {
    const isPinch = event.ctrlKey && Math.abs(event.deltaY) < 50;
    zoom(
      Math.exp(event.deltaY * pixels * (isPinch ? 0.012 : 0.003)),
      event.target === byId("timeline") ? timeAt(event) : Number.NaN,
    );
  }
}
