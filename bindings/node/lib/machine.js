'use strict'
// The addon's way into JavaScript. Values stay here, in a table, and the addon gets their indexes.
// No exception crosses: each becomes a code.

const { source } = require('./random')
const { requests } = require('./requests')
const { show } = require('./show')
const { copy, equal, isObject } = require('./values')

const [THREW, CONFLICT, MISUSE] = [-1, -2, -4]

/** @typedef {import('./settings').Settings} Settings */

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
  /** Whether `originals` are kept. */
  watching = false
  /** How many calls have been refused as conflicts. */
  conflicts = 0
  /** How many edits lead up to the next. */
  serial = 0
  /** The last exception of this case. @type {{ value: unknown, description: string } | undefined} */
  thrown
  /** Set when the arguments of `fuzzer` turn out to be unusable. @type {TypeError | undefined} */
  misuse
  /** @type {import('./walks').Walks | undefined} */
  walks
  /** @type {import('./tape').Tape | undefined} */
  tape

  /** @param {Settings} settings */
  constructor(settings) {
    this.settings = settings
    this.type = settings.type
  }

  /** Puts a value in the table. @param {unknown} value @param {string} [from] The function that returned it. */
  keep(value, from) {
    if (from && value instanceof Promise) this.settled(value, from)
    this.originals.push(undefined)
    return this.values.push(value) - 1
  }

  /** What a function returned, which must not be a promise. @template T @param {T} value @param {string} from */
  settled(value, from) {
    if (!(value instanceof Promise)) return value
    // Left alone, its rejection would end the process.
    value.catch(() => {})
    throw (this.misuse ??= new TypeError(`${from} returned a promise, but must be synchronous`))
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

  /** @param {boolean} copying @param {boolean} watching */
  begin(copying, watching) {
    this.watching = watching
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
    const viaData = copied === doc && type.serialize && type.deserialize
    return viaData ? type.deserialize(copy(type.serialize(doc))) : copied
  }

  /** What is compared and shown of a document. @param {unknown} doc */
  dataOf(doc) {
    return this.type.serialize ? this.settled(this.type.serialize(doc), 'type.serialize') : doc
  }

  create() {
    return this.settled(this.type.create(), 'type.create')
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
    this.settled(pair, 'generateRandomOp')
    throw (this.misuse = new TypeError(
      `generateRandomOp must return a pair, [op, newSnapshot], but returned ${show(pair).slice(0, 200)}`,
    ))
  }

  /** The document after so many edits. @param {number} edits @param {number} style @param {number} seed @returns {unknown} */
  walk(edits, style, seed) {
    this.walks ??= new (require('./walks').Walks)(this)
    return this.walks.doc(edits, style, seed)
  }

  /** @param {unknown} value */
  failure(value) {
    if (this.misuse) return MISUSE
    this.thrown = { value, description: describe(value) }
    try {
      if (!this.settings.isConflict(value)) return THREW
      this.conflicts++
      return CONFLICT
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

exports.Machine = Machine
