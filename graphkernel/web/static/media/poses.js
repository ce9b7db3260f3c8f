// The points of a pose at one time, from a window of rows around it.

/** @import {Picture} from "../timeline/feed.js" */
/** @import {Open} from "../types.js" */

import { Feed } from "../timeline/feed.js";

const ROWS_IN_A_WINDOW = 150;

/** @typedef {{name: string, x: number, y: number}} Position */

const feed = new Feed("traces", 2);
/** @type {WeakMap<Picture, number>} */
const reaches = new WeakMap();

/** @param {number[]} values */
const quantile = (values, share = 0.5) =>
  values.toSorted((one, other) => one - other)[Math.floor(share * values.length)];

/** The points, their middle, and how far from that they usually reach. @param {Open} open @param {number} time */
export function poseAt({ listing, description }, time) {
  const { points, channels, period } = description;
  const wanted = points.flatMap(({ x, y }) => [x, y]);
  const window = { start: time - ROWS_IN_A_WINDOW * period, end: time + ROWS_IN_A_WINDOW * period };
  const picture = feed.of(listing, window, 3 * ROWS_IN_A_WINDOW, { channels: `${wanted}` });
  if (!picture) return null;

  /** @param {number} row @returns {Position[]} */
  const positionsIn = (row) =>
    points
      .map(({ name }, at) => {
        const [x, y] = [2 * at, 2 * at + 1].map(
          (place) => picture.rows[1 + place][row] + channels[wanted[place]].low,
        );
        return { name, x, y };
      })
      .filter(({ x, y }) => Number.isFinite(x + y));

  const times = picture.rows[0];
  const row = times.findLastIndex((since) => picture.start + since <= time + period / 50);
  if (row < 0 || time - picture.start - times[row] > 2 * period) return null;
  if (!reaches.has(picture)) {
    const some = Array.from({ length: 30 }, (_, at) =>
      spreadOf(positionsIn(Math.floor((at * times.length) / 30))),
    );
    reaches.set(
      picture,
      quantile(
        some.flatMap((each) => each?.reach ?? []),
        0.7,
      ),
    );
  }
  const around = [-4, -2, 0, 2, 4].flatMap((step) =>
    step + row in times ? (spreadOf(positionsIn(row + step)) ?? []) : [],
  );
  const [x, y] = /** @type {const} */ (["x", "y"]).map(
    (axis) => around.reduce((sum, each) => sum + each[axis], 0) / around.length,
  );
  return { positions: positionsIn(row), x, y, reach: reaches.get(picture) ?? Number.NaN };
}

/** @param {Position[]} positions */
function spreadOf(positions) {
  if (positions.length < 2) return null;
  const [x, y] = [quantile(positions.map((each) => each.x)), quantile(positions.map((each) => each.y))];
  return {
    x,
    y,
    reach: quantile(
      positions.map((each) => Math.hypot(each.x - x, each.y - y)),
      0.85,
    ),
  };
}
