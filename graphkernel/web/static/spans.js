// Stretches of time in order, of which none overlaps another.

/** @import {Interval, Span} from "./types.js" */

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** @param {Span} span */
export const lengthOf = (span) => span.end - span.start;

/** @template {Span} T @param {T} span @param {Span} limits @returns {T | null} */
export function clipped(span, limits) {
  const [start, end] = [Math.max(span.start, limits.start), Math.min(span.end, limits.end)];
  return start < end ? { ...span, start, end } : null;
}

/** The place of the first that ends after `time`. @param {Span[]} spans @param {number} time */
export function placeAfter(spans, time) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].end <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @template {Span} T @param {T[]} spans @param {number} time */
export function spanAt(spans, time) {
  const next = spans[placeAfter(spans, time)];
  return next?.start <= time ? next : null;
}

/** Those that overlap `limits`, whole. @template {Span} T @param {T[]} spans @param {Span} limits */
export function touching(spans, limits) {
  const some = spans.slice(placeAfter(spans, limits.start), placeAfter(spans, limits.end) + 1);
  return some.filter((each) => each.start < limits.end);
}

/** The time within `limits` that none of the spans holds. @param {Span[]} spans @param {Span} limits */
export function gapsIn(spans, limits) {
  const edges = [
    limits.start,
    ...touching(spans, limits).flatMap((each) => [each.start, each.end]),
    limits.end,
  ];
  const gaps = Array.from({ length: edges.length / 2 }, (_, at) => ({
    start: edges[2 * at],
    end: edges[2 * at + 1],
  }));
  return gaps.filter((gap) => lengthOf(gap) > 1e-5);
}

/** With a stroke in place of what lay under it. @param {Interval[]} intervals @param {Interval} stroke */
export function painted(intervals, stroke) {
  /** @param {number} start @param {number} end */
  const within = (start, end) => intervals.flatMap((each) => clipped(each, { start, end }) ?? []);
  return [
    ...within(-Infinity, stroke.start),
    ...(stroke.label ? [stroke] : []),
    ...within(stroke.end, Infinity),
  ];
}
