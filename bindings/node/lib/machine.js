'use strict'
// The addon's way into JavaScript. Values stay here, in a table, and the addon gets their indexes.
// No exception crosses: each becomes a code.

const { source } = require('./random')
const { requests } = require('./requests')
const { copy, equal, isObject, isOpaque, show, size } = require('./values')

const [THREW, CONFLICT, MISUSE] = [-1, -2, -4]
/** A walk stops before its document is larger than this, as the laws do. */
const LARGEST = 128 << 10
const CHECKPOINT_EVERY = 512

/** @typedef {import('./settings').Settings} Settings */
/** @typedef {{ edits: number, doc: unknown, checkpoints: unknown[], end: number }} Walk */

/** What was thrown, in words. It can be anything, and even looking at it can throw. @param {any} thrown */
function describe(thrown) {
  try {
    return typeof thrown?.message === 'string'
      ? `${thrown.name ?? 'Error'}: ${thrown.message}`
      : `it threw ${show(thrown)}`
  } catch {
    return 'it threw something that cannot be shown'
  }
}

class Machine {
  /** The values of this case. The first is `undefined`. @type {any[]} */
  values = [undefined]
  /** By index, a copy of each value as it was when a function was first given it. @type {any[]} */
  originals = [undefined]
  /** Whether functions get copies of their arguments. */
  copying = false
  /** How many edits lead up to the next. */
  serial = 0
  /** The last exception of this case. @type {{ value: unknown, description: string } | undefined} */
  thrown
  /** Set when the arguments of `fuzzer` turn out to be unusable. @type {TypeError | undefined} */
  misuse
  /** @type {Map<number, Walk>} */
  walks = new Map()
  /** @type {import('./tape').Tape | undefined} */
  tape

  /** @param {Settings} settings */
  constructor(settings) {
    this.settings = settings
    this.type = settings.type
    this.watching = !settings.without.includes('ot.arguments')
  }

  /** Puts what a function returned in the table. @param {unknown} value */
  keep(value) {
    if (value instanceof Promise) this.refusePromise(value, 'a function of the type')
    this.originals.push(undefined)
    return this.values.push(value) - 1
  }

  /** @param {Promise<unknown>} promise @param {string} who @returns {never} */
  refusePromise(promise, who) {
    // Left alone, its rejection would end the process.
    promise.catch(() => {})
    throw (this.misuse = new TypeError(`${who} returned a promise, but must be synchronous`))
  }

  /** A value, for a function that must not change it. @param {number} index */
  lend(index) {
    const value = this.values[index]
    if (this.copying) return copy(value)
    if (this.watching && isObject(value)) this.originals[index] ??= copy(value)
    return value
  }

  /** Whether any value differs from what it was when it was lent. */
  changed() {
    const { values, originals } = this
    for (let i = 0; i < values.length; i++) {
      if (originals[i] !== undefined && !equal(originals[i], values[i])) return true
    }
    return false
  }

  /** @param {boolean} copying */
  begin(copying) {
    this.values = [undefined]
    this.originals = [undefined]
    this.copying = copying
    this.thrown = undefined
    this.tape?.begin()
  }

  /** @param {unknown} doc */
  copyDoc(doc) {
    const { type } = this
    if (!isObject(doc)) return doc
    if (this.settings.copy) return this.settings.copy(doc)
    const copied = copy(doc)
    const viaData = copied === doc && type.serialize && type.deserialize && isOpaque(doc)
    return viaData ? type.deserialize(copy(type.serialize(doc))) : copied
  }

  /** What is compared and shown of a document. @param {unknown} doc */
  dataOf(doc) {
    return this.type.serialize ? this.type.serialize(doc) : doc
  }

  /**
   * Calls the generator with these draws.
   * @param {unknown} doc @param {number} style @param {string} picks @param {number} serial
   * @returns {unknown[]}
   */
  edit(doc, style, picks, serial) {
    const { generate } = this.settings
    let pair
    source.enter(style, picks, serial)
    try {
      pair = generate(doc)
    } finally {
      source.leave()
    }
    if (Array.isArray(pair) && pair.length >= 2) return pair
    if (pair instanceof Promise) this.refusePromise(pair, 'generateRandomOp')
    throw (this.misuse = new TypeError(
      `generateRandomOp must return a pair, [op, newSnapshot], but returned ${show(pair).slice(0, 200)}`,
    ))
  }

  /** The document after so many edits. @param {number} edits @param {number} style @param {number} seed */
  walk(edits, style, seed) {
    const key = style * 0x10000 + seed
    const walk = this.walks.get(key) ?? {
      edits: Infinity,
      doc: null,
      checkpoints: [],
      end: Infinity,
    }
    // The map is in order of use.
    this.walks.delete(key)
    this.walks.set(key, walk)
    if (this.walks.size > 8) this.walks.delete(this.walks.keys().next().value ?? key)

    if (walk.checkpoints.length === 0) walk.checkpoints.push(this.type.create())
    const nearest = Math.min(Math.floor(edits / CHECKPOINT_EVERY), walk.checkpoints.length - 1)
    if (walk.edits > edits || walk.edits < nearest * CHECKPOINT_EVERY) {
      walk.edits = nearest * CHECKPOINT_EVERY
      walk.doc = walk.checkpoints[nearest]
    }
    while (walk.edits < Math.min(edits, walk.end)) {
      const next = this.stride(walk.doc, style, String.fromCharCode(seed, walk.edits), walk.edits)
      if (!next) {
        walk.end = walk.edits
        break
      }
      walk.doc = next[1]
      if (++walk.edits % CHECKPOINT_EVERY === 0)
        walk.checkpoints[walk.edits / CHECKPOINT_EVERY] = walk.doc
    }
    return walk.doc
  }

  /**
   * The next edit of a walk, unless the walk ends here.
   * @param {unknown} doc @param {number} style @param {string} picks @param {number} serial
   */
  stride(doc, style, picks, serial) {
    try {
      const pair = this.edit(this.copyDoc(doc), style, picks, serial)
      return size(pair[1]) > LARGEST ? undefined : pair
    } catch {
      // A fault of the generator is left for a step to show, where the report can.
      return undefined
    }
  }

  /** @param {unknown} value */
  failure(value) {
    if (this.misuse) return MISUSE
    this.thrown = { value, description: describe(value) }
    try {
      return this.settings.isConflict(value) ? CONFLICT : THREW
    } catch {
      return THREW
    }
  }

  /** The names of the requests that this type can serve, and the functions that take them. */
  connect() {
    const served = Object.entries(requests(this)).filter(([, serve]) => serve)
    const servers = /** @type {((...numbers: number[]) => any)[]} */ (
      served.map(([, serve]) => serve)
    )
    /** @type {import('./addon').Callbacks} */
    const callbacks = {
      call: (request, a, b, c) => {
        try {
          return this.misuse ? MISUSE : servers[request](a, b, c)
        } catch (thrown) {
          return this.failure(thrown)
        }
      },
      read: (request, a, b, c) => {
        try {
          return this.misuse ? null : servers[request](a, b, c)
        } catch (thrown) {
          this.failure(thrown)
          return null
        }
      },
      generate: (index, style, picks) => {
        try {
          const doc = this.lend(index)
          const serial = this.serial++
          const pair = this.tape
            ? this.tape.edit(doc, style, picks, serial)
            : this.edit(doc, style, picks, serial)
          this.keep(pair[0])
          return this.keep(pair[1]) - 1
        } catch (thrown) {
          return this.failure(thrown)
        }
      },
      hold: (text) => this.keep(text),
    }
    return { requests: served.map(([name]) => name), callbacks }
  }
}

module.exports = { Machine }
