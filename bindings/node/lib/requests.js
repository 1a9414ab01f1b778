'use strict'
// What the addon can ask of a type. Each request takes up to three numbers, most of them indexes
// of values. Where the answer is two values, it is the index of the first.

const { source } = require('./random')
const { equal, show, size, strings, transmitted } = require('./values')

const UNSUPPORTED = -3
const SIDES = ['left', 'right']
const SURROGATE = /[\ud800-\udfff]/

/** @typedef {import('./machine').Machine} Machine */
/** @typedef {Record<string, false | undefined | ((a: number, b: number, c: number) => number | string)>} Requests */

/** The requests that the type has the functions for. @param {Machine} machine @returns {Requests} */
function requests(machine) {
  return {
    ...bookkeeping(machine),
    ...algebra(machine),
    ...storage(machine),
    ...positions(machine),
  }
}

/** @param {() => unknown} get */
function shown(get) {
  try {
    return show(get())
  } catch {
    return '[cannot be shown]'
  }
}

/** @param {Machine} machine @returns {Requests} */
function bookkeeping(machine) {
  let walked = 0
  return {
    begin: (copying) => (machine.begin(copying === 1), 0),
    forget: () => (machine.tape?.forget(), 0),
    changed: () => Number(machine.changed()),
    length: () => machine.values.length,
    thrown: () => machine.thrown?.description ?? '',
    picks: () => source.resolved(),
    walk: (edits, style, seed) => {
      walked = edits
      return machine.keep((machine.tape ?? machine).walk(edits, style, seed))
    },
    create: (origin) => {
      machine.serial = origin === 0 ? 0 : walked
      machine.tape?.rewind()
      return machine.keep(
        origin === 0 ? machine.type.create() : machine.copyDoc(machine.values[origin]),
      )
    },
    size: (doc) => Math.min(size(machine.dataOf(machine.values[doc])), 1 << 30),
    equal: (a, b) =>
      Number(equal(machine.dataOf(machine.values[a]), machine.dataOf(machine.values[b]))),
    sameOp:
      machine.settings.canonical && ((a, b) => Number(equal(machine.values[a], machine.values[b]))),
    showDoc: (doc) => shown(() => machine.dataOf(machine.values[doc])),
    showOp: (op) => shown(() => machine.values[op]),
  }
}

/** @param {Machine} machine @returns {Requests} */
function algebra(machine) {
  const { type } = machine
  const keep = machine.keep.bind(machine)
  const lend = machine.lend.bind(machine)
  /** @param {Iterable<unknown>} pair */
  const keepPair = ([first, second]) => (keep(first), keep(second) - 1)
  const check = [type.checkValidOp, type.checkOp].find(
    (f) => typeof f === 'function' && f.length === 1,
  )
  return {
    apply: (doc, op, sole) => {
      // A document that was lent must stay as it was, to be compared with its copy.
      const consumable = sole === 1 && machine.originals[doc] === undefined
      const snapshot = consumable ? machine.values[doc] : machine.copyDoc(machine.values[doc])
      return keep(type.apply(snapshot, lend(op)))
    },
    transform: (op, other, side) => keep(type.transform(lend(op), lend(other), SIDES[side])),
    transformBoth: (left, right) => {
      keep(type.transform(lend(left), lend(right), 'left'))
      return keep(type.transform(lend(right), lend(left), 'right')) - 1
    },
    transformX:
      type.transformX?.length === 2 &&
      ((left, right) => keepPair(type.transformX(lend(left), lend(right)))),
    transpose:
      type.transpose && ((first, second) => keepPair(type.transpose(lend(first), lend(second)))),
    compose: type.compose && ((first, second) => keep(type.compose(lend(first), lend(second)))),
    prune:
      type.prune && ((op, other, side) => keep(type.prune(lend(op), lend(other), SIDES[side]))),
    invert: type.invert && ((op) => keep(type.invert(lend(op)))),
    invertWithDoc:
      type.invertWithDoc && ((op, doc) => keep(type.invertWithDoc(lend(op), lend(doc)))),
    makeInvertible:
      type.makeInvertible && ((op, doc) => keep(type.makeInvertible(lend(op), lend(doc)))),
    normalize: type.normalize && ((op) => keep(type.normalize(lend(op)))),
    diff: type.diff && ((from, to) => keep(type.diff(lend(from), lend(to)))),
    diffX: type.diffX && ((from, to) => keepPair(type.diffX(lend(from), lend(to)))),
    validate: check && ((op) => (check.call(type, lend(op)), 0)),
    shatter:
      type.shatter &&
      ((op) => {
        const first = machine.values.length
        for (const piece of type.shatter(lend(op))) keep(piece)
        return first
      }),
  }
}

/** Each request to read follows one to write, and reads what that wrote. @param {Machine} machine @returns {Requests} */
function storage(machine) {
  const { type } = machine
  /** @type {unknown} */
  let written
  /** @param {unknown} data */
  const write = (data) => JSON.stringify((written = transmitted(data))) ?? 'undefined'
  const [docs, ops] = [type.serialize && type.deserialize, type.serializeOp && type.deserializeOp]
  return {
    serialize: docs && ((doc) => write(type.serialize(machine.lend(doc)))),
    deserialize: docs && (() => machine.keep(type.deserialize(written))),
    serializeOp: ops && ((op) => write(type.serializeOp(machine.lend(op)))),
    deserializeOp: ops && (() => machine.keep(type.deserializeOp(written))),
  }
}

/** @param {Machine} machine @returns {Requests} */
function positions(machine) {
  const { type, settings } = machine
  const { text, presences, cursorUnit, moveCursor } = settings
  const movePresence = type.transformPresence ?? type.transformPosition
  /** Whether this case has text on whose length the two units disagree. @type {unknown[] | undefined} */
  let ambiguousIn
  return {
    text:
      text &&
      ((doc) => {
        const characters = text(machine.values[doc])
        if (typeof characters !== 'string') throw new TypeError(`${show(characters)} is not text`)
        if (!cursorUnit && SURROGATE.test(characters)) ambiguousIn = machine.values
        return characters
      }),
    typed: text && ((op) => strings(machine.values[op])),
    transformCursor:
      text &&
      moveCursor &&
      ((cursor, op, own) => {
        if (ambiguousIn === machine.values) return UNSUPPORTED
        const moved = moveCursor.call(type, cursor, machine.lend(op), own === 1)
        if (Number.isInteger(moved) && moved >= 0) return Math.min(moved, 1 << 30)
        throw new RangeError(`it returned ${show(moved)}, which is not a position`)
      }),
    presences:
      presences &&
      movePresence &&
      ((doc) => {
        const listed = presences(machine.values[doc])
        return JSON.stringify(Array.from(listed, ([presence, name]) => [presence, String(name)]))
      }),
    transformPresence:
      movePresence &&
      ((json, op) => {
        const presence = JSON.parse(machine.values[json])
        return JSON.stringify(movePresence.call(type, presence, machine.lend(op), false) ?? null)
      }),
  }
}

module.exports = { requests }
