'use strict'
// A list whose deleted items stay as null. An operation is {at, insert} or {at}, which deletes.
// It has TP2, and no compose.

const inserts = (op) => op.insert !== undefined

const type = {
  name: 'slots',
  tp2: true,
  create: () => [],
  apply(slots, op) {
    if (inserts(op)) slots.splice(op.at, 0, op.insert)
    else slots[op.at] = null
    return slots
  },
  transform(op, other, side) {
    const first = other.at === op.at ? !inserts(op) || side === 'right' : other.at < op.at
    return inserts(other) && first ? { ...op, at: op.at + 1 } : op
  },
  prune: (op, other) => (inserts(other) && other.at < op.at ? { ...op, at: op.at - 1 } : op),
}

const generator =
  ({ randomInt, randomWord }) =>
  (slots) => {
    const at = randomInt(slots.length + 1)
    if (at < slots.length && randomInt(2) === 1) {
      return [{ at }, slots.map((slot, index) => (index === at ? null : slot))]
    }
    const insert = randomWord()
    return [{ at, insert }, [...slots.slice(0, at), insert, ...slots.slice(at)]]
  }

module.exports = { type, generator, inserts }
