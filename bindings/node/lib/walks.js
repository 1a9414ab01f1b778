'use strict'
// Documents with long histories. A walk is a chain of generated edits, each on the document that
// the last one left, and cases start from points along it.

const { size } = require('./values')

/** A walk ends once its document is larger than this, where the laws would drop it. */
const LARGEST = 96 << 10
const CHECKPOINT_EVERY = 64
const MEASURED_EVERY = 8
const MOST_WALKS = 4

class Walk {
  edits = 0
  end = Infinity

  /** @param {import('./machine').Machine} machine @param {number} style @param {number} seed */
  constructor(machine, style, seed) {
    this.machine = machine
    this.style = style
    this.seed = seed
    this.doc = machine.create()
    this.checkpoints = [this.doc]
    this.generatorMayChangeDoc = machine.settings.without.includes('ot.arguments')
  }

  /** @param {number} edits */
  docAfter(edits) {
    const goal = Math.min(edits, this.end)
    const nearest = Math.min(Math.floor(goal / CHECKPOINT_EVERY), this.checkpoints.length - 1)
    if (this.edits > goal || this.edits < nearest * CHECKPOINT_EVERY) {
      this.edits = nearest * CHECKPOINT_EVERY
      this.doc = this.checkpoints[nearest]
    }
    while (this.edits < goal && this.edits < this.end) this.stride()
    return this.doc
  }

  stride() {
    const { machine, edits } = this
    try {
      const doc = this.generatorMayChangeDoc ? machine.copyDoc(this.doc) : this.doc
      const after = machine.edit(doc, this.style, String.fromCharCode(this.seed, edits), edits)[1]
      const measured = typeof after === 'string' || edits % MEASURED_EVERY === 0
      if (measured && size(machine.dataOf(after)) > LARGEST) this.end = edits
      else this.doc = after
    } catch {
      // A fault of the generator is left for a step to show, where the report can.
      this.end = edits
    }
    if (this.end > edits && ++this.edits % CHECKPOINT_EVERY === 0) {
      this.checkpoints[this.edits / CHECKPOINT_EVERY] = this.doc
    }
  }
}

class Walks {
  /** The latest, in order of use. @type {Map<number, Walk>} */
  walks = new Map()

  /** @param {import('./machine').Machine} machine */
  constructor(machine) {
    this.machine = machine
  }

  /** @param {number} edits @param {number} style @param {number} seed */
  doc(edits, style, seed) {
    const key = style * 0x10000 + seed
    const walk = this.walks.get(key) ?? new Walk(this.machine, style, seed)
    this.walks.delete(key)
    this.walks.set(key, walk)
    if (this.walks.size > MOST_WALKS) this.walks.delete(this.walks.keys().next().value ?? key)
    return walk.docAfter(edits)
  }
}

exports.Walks = Walks
