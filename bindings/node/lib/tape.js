'use strict'
// For a generator with randomness or state of its own, whose edits cannot be made again from the
// draws: keeps each edit, so that a failure still recurs, shrinks and replays.

const fs = require('node:fs')
const { hash } = require('./random')
const { show } = require('./show')
const { copy, equal } = require('./values')

/** @param {string} caseFile */
const fileBeside = (caseFile) => caseFile.replace(/\.json$/, '.edits')

class Tape {
  /** Each operation and the document that it leads to, by what it was made from. @type {Map<string, unknown[]>} */
  edits = new Map()
  /** Those that the present case has used, and how often it asked for each. @type {Map<string, unknown[]>} */
  used = new Map()
  /** @type {Map<string, number>} */
  asked = new Map()

  /** @param {import('./machine').Machine} machine */
  constructor(machine) {
    this.machine = machine
    this.generator = hash(String(machine.settings.generate))
  }

  forget() {
    this.edits.clear()
  }

  begin() {
    this.used.clear()
  }

  rewind() {
    this.asked.clear()
  }

  /** @param {string} key @param {() => unknown[]} make */
  recall(key, make) {
    const pair = this.edits.get(key) ?? make()
    this.edits.set(key, pair)
    this.used.set(key, pair)
    return [copy(pair[0]), this.machine.copyDoc(pair[1])]
  }

  /** @param {unknown} doc @param {number} style @param {string} picks @param {number} serial */
  edit(doc, style, picks, serial) {
    const { machine } = this
    const origin = `${hash(show(machine.dataOf(doc)))} ${hash(picks, style)}`
    // Like draws on like documents still get edits of their own, which may hold fresh ids.
    const turn = this.asked.get(origin) ?? 0
    this.asked.set(origin, turn + 1)
    return this.recall(`${origin} ${turn}`, () => machine.edit(doc, style, picks, serial))
  }

  /** @param {number} edits @param {number} style @param {number} seed */
  walk(edits, style, seed) {
    const key = `walk ${edits} ${style} ${seed}`
    return this.recall(key, () => [null, this.machine.walk(edits, style, seed)])[1]
  }

  /** Writes the last case's edits beside its file. Returns whether they could be. @param {string} caseFile */
  save(caseFile) {
    const { machine } = this
    const stored = machine.type.deserialize
      ? machine.dataOf.bind(machine)
      : (/** @type {unknown} */ doc) => doc
    try {
      const edits = Array.from(this.used, ([key, [op, doc]]) => {
        const data = stored(doc)
        return data === undefined ? { key, op } : { key, op, doc: data }
      })
      const text = JSON.stringify({ format: 1, generator: this.generator, edits })
      if (!equal(JSON.parse(text).edits, edits)) return false
      fs.writeFileSync(fileBeside(caseFile), `${text}\n`)
      return true
    } catch {
      return false
    }
  }

  /** The edits beside a case file, if this generator made them. @param {import('./machine').Machine} machine @param {string} caseFile */
  static load(machine, caseFile) {
    const [tape, file, { type }] = [new Tape(machine), fileBeside(caseFile), machine]
    if (!fs.existsSync(file)) return undefined
    try {
      const saved = JSON.parse(new TextDecoder().decode(fs.readFileSync(file)))
      if (saved.generator !== tape.generator) return undefined
      for (const { key, op, doc } of saved.edits) {
        tape.edits.set(key, [op, type.deserialize ? type.deserialize(doc) : doc])
      }
      return tape
    } catch (cause) {
      throw new Error(`${file}: the edits of a saved case cannot be read`, { cause })
    }
  }
}

exports.Tape = Tape
