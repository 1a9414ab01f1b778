'use strict'
// Plain text. An operation is a list of edits, applied in turn: {at, insert} or {at, remove}, each
// with its text. It has TP1 and not TP2.

const length = (edit) => (edit.insert ?? edit.remove).length

function applyEdit(doc, { at, insert, remove }) {
  if (at > doc.length) throw new RangeError(`position ${at} is past the end`)
  if (insert !== undefined) return doc.slice(0, at) + insert + doc.slice(at)
  if (!doc.startsWith(remove, at)) throw new Error(`the text to remove is not at ${at}`)
  return doc.slice(0, at) + doc.slice(at + remove.length)
}

function moveCursor(cursor, edit) {
  if (cursor <= edit.at) return cursor
  return edit.insert === undefined
    ? Math.max(edit.at, cursor - length(edit))
    : cursor + length(edit)
}

/** The edits that stand for `edit` after `other`. */
function transformEdit(edit, other, side) {
  if (edit.insert !== undefined) {
    const yields = other.insert !== undefined && other.at === edit.at && side === 'right'
    return [{ ...edit, at: yields ? edit.at + length(other) : moveCursor(edit.at, other) }]
  }
  const offset = other.at - edit.at
  const resumes = other.insert === undefined ? offset + length(other) : offset
  const [head, tail] = [
    edit.remove.slice(0, Math.max(offset, 0)),
    edit.remove.slice(Math.max(resumes, 0)),
  ]
  const shift = other.insert === undefined ? -length(other) : length(other)
  // The later part goes first, so that the earlier keeps its position.
  return [
    { at: edit.at + Math.max(resumes, 0) + shift, remove: tail },
    { at: edit.at, remove: head },
  ].filter(length)
}

/** Builds `transformX` for lists of edits from a rule for two edits. */
function crossing(rule) {
  return function cross(left, right) {
    if (left.length === 1 && right.length === 1) {
      return [rule(left[0], right[0], 'left'), rule(right[0], left[0], 'right')]
    }
    const moved = []
    for (const edit of right) {
      let pieces = [edit]
      left = left.flatMap((own) => {
        const [ownAfter, piecesAfter] = cross([own], pieces)
        pieces = piecesAfter
        return ownAfter
      })
      moved.push(...pieces)
    }
    return [left, moved]
  }
}

function transformer(rule) {
  const cross = crossing(rule)
  return (op, other, side) => (side === 'left' ? cross(op, other)[0] : cross(other, op)[1])
}

const flip = ({ at, insert, remove }) =>
  insert === undefined ? { at, insert: remove } : { at, remove: insert }
const normalize = (op) => op.filter(length)

function diff(from, to) {
  let at = 0
  while (at < from.length && from[at] === to[at]) at++
  return normalize([
    { at, remove: from.slice(at) },
    { at, insert: to.slice(at) },
  ])
}

const type = {
  name: 'text',
  create: () => '',
  apply: (doc, op) => op.reduce(applyEdit, doc),
  transform: transformer(transformEdit),
  compose: (first, second) => [...first, ...second],
  invert: (op) => op.map(flip).reverse(),
  normalize,
  shatter: (op) => op.map((edit) => [edit]),
  diff,
  transformCursor: (cursor, op) => op.reduce(moveCursor, cursor),
}

/** The generator, for a fuzzer's helpers. */
const generator =
  ({ randomInt, randomReal, randomWord }) =>
  (doc) => {
    const op = []
    do {
      const at = randomInt(doc.length + 1)
      if (at < doc.length && randomInt(doc.length > 60 ? 4 : 2) > 0) {
        const end = at + 1 + randomInt(8)
        op.push({ at, remove: doc.slice(at, end) })
        doc = doc.slice(0, at) + doc.slice(end)
      } else {
        let insert = randomWord() || '.'
        while (randomReal() < 0.2) insert += randomWord()
        op.push({ at, insert })
        doc = doc.slice(0, at) + insert + doc.slice(at)
      }
    } while (randomInt(4) === 3)
    return [op, doc]
  }

module.exports = { type, generator, crossing, flip, length, moveCursor, transformEdit, transformer }
