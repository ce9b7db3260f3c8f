// What the server sends, as graphkernel/project/live/views.py makes it.

/**
 * @typedef {{start: number, end: number}} Span  In seconds on the recording's clock.
 * @typedef {Span & {label: string, origin?: string, confidence?: number, isUnsaved?: boolean}} Interval
 * @typedef {Span & {recording: string}} Place
 * @typedef {{option: string, words: string, values: string[], is_open: boolean}} Choice
 * @typedef {{message: string, choices: Choice[], file: string | null}} Problem
 * @typedef {{name: string, key: string, colour: string, time: number, rules: Record<string, number | null>}} Label
 * @typedef {{stage: string, share: number | null}} Activity
 * @typedef {{name: string, low: number, high: number}} Channel
 * @typedef {{name: string, x: number, y: number}} Point
 * @typedef {{sequence: string, place: number, count: number, label: string, confidence: number} & Span} Bout
 */

/**
 * @typedef {{value: number, low: number, high: number}} Estimate
 * @typedef {{n_clips: number, error: Estimate, shares: Record<string, Estimate | null>, clips_needed: number}} Figures
 * @typedef {{n_clips: number, n_answered: number, cautions: string[], figures: Figures | null}} Audit
 */

/**
 * A recording in the list. Its `samples`, `labels` and `predictions` change whenever what they name does.
 * @typedef {object} Listing
 * @property {string} id
 * @property {string} name
 * @property {number} start
 * @property {number} end
 * @property {number} labelled
 * @property {boolean} is_broken
 * @property {string} samples
 * @property {string} labels
 * @property {string | null} predictions
 * @property {boolean} is_behind
 */

/**
 * @typedef {object} Project
 * @property {string} revision
 * @property {string} id
 * @property {string} name
 * @property {Problem | null} obstacle  Why the data cannot be opened.
 * @property {Problem | null} hindrance  Why there is no model, or no stretch.
 * @property {Problem[]} problems
 * @property {Activity | null} reading
 * @property {Activity | false} learning
 * @property {Listing[]} recordings
 * @property {Label[]} labels
 * @property {string[]} keys
 * @property {string[]} palette
 * @property {string | null} background
 * @property {boolean} is_partial
 * @property {string | null} tier
 * @property {string[]} tiers
 * @property {{blank: Problem, clock: Problem | null}} questions
 * @property {boolean} needs_clock
 * @property {Place | null} stretch
 * @property {Audit | null} audit  While one is open. The stretch is then its next clip.
 * @property {boolean} is_choosing
 * @property {string | null} sought
 * @property {number} n_passed
 * @property {number[]} corrections
 * @property {boolean} can_undo
 * @property {boolean} can_redo
 * @property {string[]} videos
 * @property {Record<string, {name: string, failure: Problem | null}>} exports  Those that are over.
 */

/**
 * @typedef {object} Pairing
 * @property {string} file
 * @property {number} offset
 * @property {number} zero
 * @property {number | null} pace
 * @property {number | null} rate
 * @property {[number, number] | null} size
 * @property {number | null} duration
 */

/**
 * @typedef {object} Description
 * @property {"rows" | "elapsed" | "date"} clock
 * @property {[number, number][]} zones  From when local time is how many seconds ahead.
 * @property {number} period
 * @property {{rate: number, longest_clip: number} | null} sound
 * @property {Channel[]} channels
 * @property {number[]} channels_at_first
 * @property {Point[]} points
 * @property {{bones: [string, string][], followed: string[], length: number}} body
 * @property {Pairing | null} video
 */

/**
 * The recording that is on the screen.
 * @typedef {object} Open
 * @property {Listing} listing
 * @property {Description} description
 * @property {Interval[]} drawn
 * @property {Interval[]} implied
 * @property {Interval[]} predicted
 * @property {string | null} edition  Of the predictions.
 * @property {{predicted: Interval[], at: number}} replaced  The predictions before, and when they went.
 */

export {};
