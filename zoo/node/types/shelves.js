'use strict'
// A map of named counters. An operation is a list of {key, add} and {key, set, was}; `was` is undo
// data, which makeInvertible adds. A set beats a concurrent addition.

const sets = (edit) => 'set' in edit

function applyEdit(shelves, edit) {
  const count = sets(edit) ? edit.set : (shelves.get(edit.key) ?? 0) + edit.add
  if (count === 0) shelves.delete(edit.key)
  else shelves.set(edit.key, count)
  return shelves
}

/** One edit for each key. */
function squash(op) {
  const edits = new Map()
  for (const edit of op) {
    const earlier = edits.get(edit.key)
    if (!earlier) edits.set(edit.key, edit)
    else if (sets(edit)) edits.set(edit.key, { key: edit.key, set: edit.set })
    else if (sets(earlier)) edits.set(edit.key, { ...earlier, set: earlier.set + edit.add })
    else edits.set(edit.key, { key: edit.key, add: earlier.add + edit.add })
  }
  return [...edits.values()]
}

const makeInvertible = (op, shelves) =>
  op.map((edit) => (sets(edit) ? { ...edit, was: shelves.get(edit.key) ?? 0 } : edit))

function invertEdit({ key, add, set, was }) {
  if (add !== undefined) return { key, add: -add }
  if (was === undefined) throw new Error('the operation has no undo data')
  return { key, set: was, was: set }
}

const type = {
  name: 'shelves',
  create: () => new Map(),
  apply: (shelves, op) => op.reduce(applyEdit, shelves),
  transform: (op, other, side) =>
    op.flatMap((edit) => {
      const rival = other.find(({ key }) => key === edit.key)
      if (!rival) return [edit]
      if (sets(rival) && (!sets(edit) || side === 'right')) return []
      return [sets(edit) ? { key: edit.key, set: edit.set } : edit]
    }),
  compose: (first, second) => squash([...first, ...second]),
  makeInvertible,
  invert: (op) => op.map(invertEdit),
  invertWithDoc: (op, shelves) => makeInvertible(op, shelves).map(invertEdit),
  serialize: (shelves) => Object.fromEntries(shelves),
  deserialize: (data) => new Map(Object.entries(data)),
}

const generator =
  ({ randomInt }) =>
  (shelves) => {
    const [key, amount, after] = ['abcd'[randomInt(4)], randomInt(10), new Map(shelves)]
    const edit = randomInt(2) === 0 ? { key, add: amount } : { key, set: amount }
    after.set(key, edit.set ?? (shelves.get(key) ?? 0) + amount)
    if (after.get(key) === 0) after.delete(key)
    return [[edit], after]
  }

module.exports = { type, generator, sets }
