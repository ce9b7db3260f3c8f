// The video with the poses on it: all of it, and beside that a close-up of the animal.

/** @import {Open} from "../types.js" */
/** @import {Position} from "./poses.js" */

import { byId } from "../dom.js";
import { spanAt } from "../spans.js";
import { store, stretchHere } from "../store.js";
import { Sheet } from "../timeline/canvas.js";
import { filmOf } from "./film.js";
import { poseAt } from "./poses.js";

const [INK, FAINT, FLOOR] = ["#e4e8ee", "#9aa5b4", "#1e232b"]; // The scene is dark in either theme.
const COLOURS = ["#56b4e9", "#e69f00", "#35c99a", "#f0e442", "#e78ac3", "#ff7a3d", "#ffffff", "#b7a4ff"];
const ROOM_AROUND_THE_BODY = 1; // On each side of its middle, in its lengths.
const MOST_NAMED_POINTS = 16;

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

export function drawScene() {
  const { open } = store;
  const film = filmOf(open);
  byId("stage").hidden = !open || !(film || open.description.points.length);
  if (!open || byId("stage").hidden) return;
  const time = store.playhead ?? store.cursor;
  const isSettled = !film || film.isSettled || film.fault || store.playhead !== null;
  byId("scene").ariaBusy = `${!isSettled}`;
  if (!isSettled && film?.picture) return; // Or the points would run ahead of the frame.

  const sheet = new Sheet("scene", store.view).cleared();
  const picture = film?.covers(time) ? film.picture : null;
  const pose = open.description.points.length ? poseAt(open, time) : null;
  const [width, height] = film?.picture?.size ?? [];
  const world = width && height ? { x: 0, y: 0, width, height } : arenaOf(open);
  const side = open.description.body.length ? Math.min(sheet.height * 1.2, sheet.width / 2.5) : 0;
  const whole = fitted(world, { x: 0, y: 0, width: sheet.width - side, height: sheet.height });
  whole.x = (sheet.width - whole.width - side) / 2;

  /** @param {Box} from @param {Box} to @param {boolean} withNames */
  const show = (from, to, withNames) => {
    const { pen } = sheet;
    const scale = to.width / from.width;
    /** @param {{x: number, y: number}} point */
    const placed = ({ x, y }) => ({ x: to.x + (x - from.x) * scale, y: to.y + (y - from.y) * scale });
    pen.save();
    pen.beginPath();
    pen.rect(to.x, to.y, to.width, to.height);
    pen.clip();
    pen.fillStyle = FLOOR;
    pen.fill();
    const corner = placed(world);
    if (picture) pen.drawImage(picture.image, corner.x, corner.y, world.width * scale, world.height * scale);
    drawPose(sheet, open, pose?.positions.map((each) => ({ ...each, ...placed(each) })) ?? [], withNames);
    pen.restore();
  };

  show(world, whole, false);
  if (pose && open.description.body.length > 0 && Number.isFinite(pose.x)) {
    const [half, to] = [
      ROOM_AROUND_THE_BODY * open.description.body.length,
      { x: whole.x + whole.width + 6, y: 0, width: side - 6, height: sheet.height },
    ];
    const across = (2 * half * to.width) / to.height;
    show({ x: pose.x - across / 2, y: pose.y - half, width: across, height: 2 * half }, to, true);
  }
  if (store.project?.audit && spanAt([stretchHere() ?? { start: 0, end: 0 }], time)) {
    // The clip plays with its context, and the eyes are on the video.
    Object.assign(sheet.pen, { strokeStyle: COLOURS[0], lineWidth: 6 });
    sheet.pen.strokeRect(0, 0, sheet.width, sheet.height);
  }
  const caption =
    film && (film.fault || (film.covers(time) ? `Frame ${film.frameAt(time)}` : "No video at this time"));
  if (caption) sheet.write(caption, 12, sheet.height - 14, film.fault ? INK : FAINT, sheet.width - 24);
}

/** Where the points ever are. @param {Open} open @returns {Box} */
function arenaOf({ description: { points, channels } }) {
  if (!points.length) return { x: 0, y: 0, width: 4, height: 3 };
  const [xs, ys] = [points.map(({ x }) => channels[x]), points.map(({ y }) => channels[y])];
  const [x, y] = [xs, ys].map((ranges) => Math.min(...ranges.map(({ low }) => low)));
  const [right, bottom] = [xs, ys].map((ranges) => Math.max(...ranges.map(({ high }) => high)));
  const margin = 0.04 * (bottom - y);
  return { x: x - margin, y: y - margin, width: right - x + 2 * margin, height: bottom - y + 2 * margin };
}

/** As large as fits, in the middle. @param {Box} shape @param {Box} room @returns {Box} */
function fitted(shape, room) {
  const scale = Math.min(room.width / shape.width, room.height / shape.height);
  const [width, height] = [shape.width * scale, shape.height * scale];
  return { x: (room.width - width) / 2, y: (room.height - height) / 2, width, height };
}

/** @param {Sheet} sheet @param {Open} open
 * @param {Position[]} positions @param {boolean} isClose */
function drawPose(sheet, { description }, positions, isClose) {
  const { pen } = sheet;
  const byName = new Map(positions.map((each) => [each.name, each]));
  pen.beginPath();
  for (const [one, other] of description.body.bones.map((pair) => pair.map((name) => byName.get(name)))) {
    if (!one || !other) continue;
    pen.moveTo(one.x, one.y);
    pen.lineTo(other.x, other.y);
  }
  Object.assign(pen, { strokeStyle: FAINT, lineWidth: 1.5, font: "10px system-ui, sans-serif" });
  pen.stroke();
  /** @type {Position[]} */
  const named = [];
  for (const each of positions) {
    const colour = COLOURS[description.points.findIndex(({ name }) => name === each.name) % COLOURS.length];
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(each.x, each.y, isClose ? 4 : 2.5, 0, 2 * Math.PI);
    pen.fill();
    const hasRoom = named.every(({ x, y }) => Math.abs(y - each.y) > 11 || Math.abs(x - each.x) > 70);
    if (isClose && hasRoom && store.playhead === null && positions.length <= MOST_NAMED_POINTS) {
      named.push(each);
      sheet.write(each.name, each.x + 7, each.y, INK, 100);
    }
  }
}
