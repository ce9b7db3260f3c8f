// The points of a pose at one time, from a window of rows around it.

/** @import {Open} from "../types.js" */

import { Feed } from "../timeline/feed.js";

const ROWS_IN_A_WINDOW = 150;
const ROWS_AROUND = [-6, -3, 0, 3, 6]; // Their mean keeps the close-up steady.

/** @typedef {{name: string, x: number, y: number}} Position */

const feed = new Feed("traces", 2);

/** The points, and the middle of the animal to follow. @param {Open} open @param {number} time */
export function poseAt({ listing, description }, time) {
  const { points, channels, period, body } = description;
  const wanted = points.flatMap(({ x, y }) => [x, y]);
  const window = { start: time - ROWS_IN_A_WINDOW * period, end: time + ROWS_IN_A_WINDOW * period };
  const picture = feed.of(listing, window, 3 * ROWS_IN_A_WINDOW, { channels: `${wanted}` });
  if (!picture) return null;
  const times = picture.rows[0];
  const row = times.findLastIndex((since) => picture.start + since <= time + period / 50);
  if (row < 0 || time - picture.start - times[row] > 2 * period) return null;

  /** @param {number} place @param {number} row */
  const valueAt = (place, row) => picture.rows[1 + place][row] + channels[wanted[place]].low;
  /** @param {number} row @returns {Position[]} */
  const positionsIn = (row) =>
    points
      .map(({ name }, at) => ({ name, x: valueAt(2 * at, row), y: valueAt(2 * at + 1, row) }))
      .filter(({ x, y }) => Number.isFinite(x + y));

  const around = ROWS_AROUND.flatMap((step) => positionsIn(row + step));
  const followed = around.filter(({ name }) => body.followed.includes(name));
  /** @param {"x" | "y"} axis */
  const mean = (axis) => followed.reduce((sum, each) => sum + each[axis], 0) / followed.length;
  return { positions: positionsIn(row), x: mean("x"), y: mean("y") };
}
