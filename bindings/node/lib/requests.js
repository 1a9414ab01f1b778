'use strict'
// What the addon can ask of a type. Each request takes up to three numbers, most of them indexes
// of values. Where the answer is two values, it is the index of the first.

const { source } = require('./random')
const { show } = require('./show')
const { equal, size, strings, transmitted } = require('./values')

const UNSUPPORTED = -3
const SIDES = ['left', 'right']
const SURROGATE = /[\ud800-\udfff]/

/** @typedef {import('./machine').Machine} Machine */
/** @typedef {Record<string, false | '' | undefined | ((a: number, b: number, c: number) => number | string)>} Requests */

/** The requests that the type has the functions for. @param {Machine} machine @returns {Requests} */
function requests(machine) {
  return {
    ...bookkeeping(machine),
    ...algebra(machine),
    ...storage(machine),
    ...positions(machine),
  }
}

/** @param {Machine} machine @returns {Requests} */
function bookkeeping(machine) {
  let walked = 0
  return {
    begin: (copying, watching) => (machine.begin(copying === 1, watching === 1), 0),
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
      return machine.keep(origin === 0 ? machine.create() : machine.copyDoc(machine.values[origin]))
    },
    size: (doc) => Math.min(size(machine.dataOf(machine.values[doc])), 1 << 30),
    equal: (a, b) =>
      Number(equal(machine.dataOf(machine.values[a]), machine.dataOf(machine.values[b]))),
    sameOp:
      machine.settings.canonical && ((a, b) => Number(equal(machine.values[a], machine.values[b]))),
    showDoc: (doc) => {
      try {
        return show(machine.dataOf(machine.values[doc]))
      } catch {
        return show(machine.values[doc])
      }
    },
    showOp: (op) => show(machine.values[op]),
  }
}

/** @param {Machine} machine @returns {Requests} */
function algebra(machine) {
  const { type } = machine
  const keep = machine.keep.bind(machine)
  const lend = machine.lend.bind(machine)
  /** A request for a function of one or two values. @param {string} name @param {(value: any, from: string) => number} store */
  const direct = (name, store = keep, from = `type.${name}`) =>
    type[name] &&
    ((/** @type {number} */ a, /** @type {number} */ b) =>
      store(b === 0 ? type[name](lend(a)) : type[name](lend(a), lend(b)), from))
  /** @param {Iterable<unknown>} values @param {string} from */
  const keepAll = (values, from) => {
    const first = machine.values.length
    for (const value of machine.settled(values, from)) keep(value)
    return first
  }
  /** @param {Iterable<unknown>} values @param {string} from */
  const keepPair = (values, from) => {
    const first = keepAll(values, from)
    if (machine.values.length < first + 2) throw new TypeError(`${show(values)} is not a pair`)
    return first
  }
  const check = ['checkValidOp', 'checkOp'].find((name) => type[name]?.length === 1)
  return {
    apply: (doc, op, sole) => {
      // A document that was lent must stay as it was, to be compared with its copy.
      const consumable = sole === 1 && machine.originals[doc] === undefined
      const snapshot = consumable ? machine.values[doc] : machine.copyDoc(machine.values[doc])
      return keep(type.apply(snapshot, lend(op)), 'type.apply')
    },
    transform: (op, other, side) =>
      keep(type.transform(lend(op), lend(other), SIDES[side]), 'type.transform'),
    transformBoth: (left, right) => {
      keep(type.transform(lend(left), lend(right), 'left'), 'type.transform')
      return keep(type.transform(lend(right), lend(left), 'right'), 'type.transform') - 1
    },
    prune:
      type.prune &&
      ((op, other, side) => keep(type.prune(lend(op), lend(other), SIDES[side]), 'type.prune')),
    transformX: type.transformX?.length === 2 && direct('transformX', keepPair),
    transpose: direct('transpose', keepPair),
    compose: direct('compose'),
    invert: direct('invert'),
    invertWithDoc: direct('invertWithDoc'),
    makeInvertible: direct('makeInvertible'),
    normalize: direct('normalize'),
    shatter: direct('shatter', keepAll),
    diff: direct('diff'),
    diffX: direct('diffX', keepPair),
    validate: check && direct(check),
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
    serialize: docs && ((doc) => write(machine.dataOf(machine.lend(doc)))),
    deserialize: docs && (() => machine.keep(type.deserialize(written), 'type.deserialize')),
    serializeOp:
      ops &&
      ((op) => write(machine.settled(type.serializeOp(machine.lend(op)), 'type.serializeOp'))),
    deserializeOp: ops && (() => machine.keep(type.deserializeOp(written), 'type.deserializeOp')),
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
        const moved = type[moveCursor](cursor, machine.lend(op), own === 1)
        if (Number.isInteger(moved) && moved >= 0) return Math.min(moved, 1 << 30)
        machine.settled(moved, `type.${moveCursor}`)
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
        const moved = movePresence.call(type, presence, machine.lend(op), false)
        return JSON.stringify(machine.settled(moved, 'type.transformPresence') ?? null)
      }),
  }
}

module.exports = { requests }
