'use strict'
// Faulty types: at least one for each law. Each is a sound type with one thing changed.

const shelves = require('./types/shelves')
const slots = require('./types/slots')
const text = require('./types/text')

const { flip, length, moveCursor, transformEdit, transformer } = text
const { inserts } = slots

/** `steps` is the most that its shrunk failure may have. */
const specimen = (base, law, steps, changes, options) => ({
  type: { ...base.type, ...changes },
  generator: base.generator,
  law,
  steps,
  options,
})

/** The base, with only the required functions and these. */
function bare({ type, generator }, ...kept) {
  const names = ['name', 'create', 'apply', 'transform', ...kept]
  return { type: Object.fromEntries(names.map((name) => [name, type[name]])), generator }
}

const plainText = bare(text)
const byRule = (rule) => ({ transform: transformer(rule) })
const bothInsert = (edit, other) => edit.insert !== undefined && other.insert !== undefined

/** Slots with lists of edits for operations, so that they compose. */
const slotLists = {
  type: {
    ...bare(slots, 'tp2').type,
    apply: (list, op) => op.reduce(slots.type.apply, list),
    transform: transformer((edit, other, side) => [slots.type.transform(edit, other, side)]),
    compose: (first, second) => [...first, ...second],
  },
  generator: (fuzzer) => (list) => {
    const [edit, after] = slots.generator(fuzzer)(list)
    return [[edit], after]
  },
}

/** Imine's rules for characters: a tie goes by original position, then by character. */
const imine = {
  type: {
    name: 'imine',
    tp2: true,
    create: () => [],
    apply(list, op) {
      if (op) list.splice(op.at, inserts(op) ? 0 : 1, ...(inserts(op) ? [op.insert] : []))
      return list
    },
    transform(op, other) {
      if (!op || !other) return op
      const moved = (by) => ({ ...op, at: op.at + by })
      if (!inserts(other)) {
        if (other.at < op.at) return moved(-1)
        return other.at === op.at && !inserts(op) ? null : op
      }
      if (!inserts(op) || other.at !== op.at) return other.at <= op.at ? moved(1) : op
      if (op.first !== other.first) return op.first > other.first ? moved(1) : op
      if (op.insert === other.insert) return null
      return op.insert > other.insert ? moved(1) : op
    },
  },
  generator: (fuzzer) => (list) => {
    const [op, after] = slots.generator(fuzzer)(list)
    return [{ ...op, first: op.at }, after.filter((item) => item !== null)]
  },
}

/** Slots whose items are all different, so that a presence can follow one. */
const namedSlots = {
  type: {
    ...bare(slots).type,
    transformPresence(at, op) {
      if (inserts(op)) return op.at <= at ? at + 1 : at
      return op.at === at ? null : at
    },
  },
  generator: (fuzzer) =>
    slots.generator({ ...fuzzer, randomWord: () => String(fuzzer.randomReal()) }),
}
const presences = (list) => [...list.entries()].filter(([, item]) => item !== null)

/** Sorted rows of numbers, by key. An operation adds a row, or adds an item to one. */
const rows = {
  type: {
    name: 'rows',
    create: () => ({}),
    apply(doc, { key, row, item }) {
      if (row) doc[key] ??= [...row]
      else {
        doc[key].push(item)
        doc[key].sort()
      }
      return doc
    },
    transform: (op) => op,
  },
  generator:
    ({ randomInt }) =>
    (doc) => {
      const [key, item] = ['abc'[randomInt(3)], randomInt(10)]
      if (!doc[key])
        return [
          { key, row: [] },
          { ...doc, [key]: [] },
        ]
      return [
        { key, item },
        { ...doc, [key]: [...doc[key], item].sort() },
      ]
    },
}

const transposeSlots = (first, second) => {
  const earlier = slots.type.prune(second, first)
  return [slots.type.transform(first, earlier, second.at > first.at ? 'left' : 'right'), earlier]
}

const SOUND = {
  text: specimen(text, null, 0, {
    transformX: text.crossing(transformEdit),
    diffX: (from, to) => [text.type.diff(to, from), text.type.diff(from, to)],
    serializeOp: (op) => op.map(Object.entries),
    deserializeOp: (data) => data.map(Object.fromEntries),
    checkOp(op) {
      if (!op.every(length)) throw new Error('an edit is empty')
    },
  }),
  slots: specimen(slots, null, 0, { transpose: transposeSlots }),
  'slot-lists': specimen(slotLists),
  'named-slots': specimen(namedSlots, null, 0, {}, { presences }),
  shelves: specimen(shelves),
  rows: specimen(rows),
}

const FAULTY = {
  'generator-passes-the-end': {
    ...specimen(text, 'ot.generator', 1),
    generator:
      ({ randomInt }) =>
      (doc) => [[{ at: randomInt(doc.length + 2), insert: 'a' }], `${doc}a`],
  },
  'apply-trims': specimen(plainText, 'ot.apply', 1, {
    apply: (doc, op) => text.type.apply(doc, op).replace(/\.$/, ''),
  }),
  'apply-skips-large-documents': specimen(
    bare(slots),
    'ot.apply',
    1,
    {
      apply: (list, op) => (list.length > 1000 ? list : slots.type.apply(list, op)),
    },
    { without: ['ot.convergence'] },
  ),
  'apply-shares-a-row': specimen(rows, 'ot.arguments', 2, {
    apply: (doc, op) => (op.row ? { [op.key]: op.row, ...doc } : rows.type.apply(doc, op)),
  }),
  'transform-throws-on-overlap': specimen(
    text,
    'ot.error',
    2,
    byRule((edit, other, side) => {
      if (edit.remove && other.remove && edit.at === other.at) throw new RangeError('overlap')
      return transformEdit(edit, other, side)
    }),
  ),
  'tie-ignores-side': specimen(
    text,
    'ot.convergence',
    2,
    byRule((edit, other) => transformEdit(edit, other, 'left')),
  ),
  'split-remove-keeps-its-tail': specimen(
    plainText,
    'ot.convergence',
    2,
    byRule((edit, other, side) => transformEdit(edit, other, side).slice(-1)),
  ),
  'tie-of-equal-words': specimen(
    plainText,
    'ot.convergence',
    2,
    byRule((edit, other, side) =>
      bothInsert(edit, other) &&
      edit.at === other.at &&
      edit.insert === other.insert &&
      side === 'right'
        ? []
        : transformEdit(edit, other, side),
    ),
  ),
  'long-insert-is-clipped': specimen(
    plainText,
    'ot.convergence',
    2,
    byRule((edit, other, side) =>
      transformEdit(
        edit,
        other.insert ? { ...other, insert: other.insert.slice(0, 128) } : other,
        side,
      ),
    ),
  ),
  'long-operation-is-cut': specimen(plainText, 'ot.convergence', 2, {
    transform: (op, other, side) => text.type.transform(op, other.slice(0, 32), side),
  }),
  'drops-both-edits': specimen(plainText, 'ot.intention', 2, {
    transform: (_op, other) => text.type.invert(other),
  }),
  'cross-swaps-sides': specimen(
    plainText,
    'ot.transform_pair',
    2,
    {
      transformX: (left, right) => text.crossing(transformEdit)(right, left).reverse(),
    },
    { without: ['ot_server'] },
  ),
  'transform-marks-the-other': specimen(plainText, 'ot.arguments', 2, {
    transform: (op, other, side) => {
      for (const edit of other) edit.seen = true
      return text.type.transform(op, other, side)
    },
  }),
  'compose-in-place': specimen(text, 'ot.arguments', 2, {
    compose: (first, second) => (first.push(...second), first),
  }),
  'transform-leaves-an-empty-edit': specimen(plainText, 'ot.well_formed', 2, {
    checkOp: SOUND.text.type.checkOp,
    transform(op, other, side) {
      const moved = text.type.transform(op, other, side)
      return moved.length > 0 ? moved : [{ at: 0, remove: '' }]
    },
  }),
  'compose-joins-any-inserts': specimen(
    plainText,
    'ot.compose',
    2,
    {
      compose: (first, second) =>
        first.length + second.length === 2 &&
        first[0] &&
        second[0] &&
        bothInsert(first[0], second[0]) &&
        first[0].at === second[0].at
          ? [{ at: first[0].at, insert: first[0].insert + second[0].insert }]
          : [...first, ...second],
    },
    { without: ['ot.compose_transformed', 'ot.compose_associative'] },
  ),
  'compose-takes-one-edit': specimen(slotLists, 'ot.compose_associative', 3, {
    tp2: false,
    compose: (first, second) => [...first, second[0]],
  }),
  'compose-forgets-before-empty': specimen(plainText, 'ot.compose_transformed', 2, {
    compose: (first, second) => (second.length === 0 ? [] : [...first, ...second]),
  }),
  'invert-keeps-the-order': specimen(
    plainText,
    'ot.invert',
    1,
    { invert: (op) => op.map(flip) },
    { without: ['ot.invert_transformed'] },
  ),
  'invert-rejects-empty': specimen(plainText, 'ot.invert_transformed', 2, {
    invert: (op) => (op.length === 0 ? [{ at: 0, insert: '?' }] : text.type.invert(op)),
  }),
  'invert-takes-one-edit': specimen(
    bare(shelves, 'compose', 'makeInvertible'),
    'ot.invert_composed',
    2,
    {
      invert: (op) => shelves.type.invert(op.slice(0, 1)),
    },
  ),
  'inverse-reads-the-wrong-key': specimen(shelves, 'ot.invert_with_doc', 1, {
    invertWithDoc: (op, doc) => shelves.type.invertWithDoc(op, new Map([['a', doc.get('a')]])),
  }),
  'invertible-skips-zero': specimen(shelves, 'ot.make_invertible', 1, {
    makeInvertible: (op, doc) =>
      shelves.type.makeInvertible(op, doc).filter(({ set }) => set !== 0),
  }),
  'drops-undo-data': specimen(shelves, 'ot.undo_data', 2, {}, { with: ['ot.undo_data'] }),
  'shatter-reverses': specimen(text, 'ot.shatter', 1, {
    shatter: (op) => text.type.shatter(op).reverse(),
  }),
  'normalize-drops-short-edits': specimen(text, 'ot.normalize', 1, {
    normalize: (op) => op.filter((edit) => length(edit) > 1),
  }),
  'diff-only-appends': specimen(text, 'ot.diff', 1, {
    diff: (from, to) => [{ at: from.length, insert: to.slice(from.length) }],
  }),
  'diffs-are-swapped': specimen(text, 'ot.diff_both', 1, {
    diffX: (from, to) => SOUND.text.type.diffX(to, from),
  }),
  'serialize-gives-a-map': specimen(shelves, 'ot.serialize', 1, {
    serialize: (doc) => doc,
    deserialize: (data) => new Map(data instanceof Map ? data : []),
  }),
  'wire-wraps-positions': specimen(plainText, 'ot.serialize_op', 2, {
    serializeOp: (op) => op.map((edit) => ({ ...edit, at: edit.at % 16 })),
    deserializeOp: (data) => data,
  }),
  'prune-shifts-ties': specimen(slots, 'ot.prune', 2, {
    prune: (op, other) => (inserts(other) && other.at <= op.at ? { ...op, at: op.at - 1 } : op),
  }),
  'transpose-forgets-the-first': specimen(
    slots,
    'ot.transpose',
    2,
    {
      transpose: (first, second) => [first, slots.type.prune(second, first)],
    },
    { without: ['ot_convergence'] },
  ),
  'claims-tp2': specimen(plainText, 'ot.tp2', 3, { tp2: true }, { without: ['ot_convergence'] }),
  'composed-ties-turn-round': specimen(slotLists, 'ot.transform_composed', 3, {
    transform: (op, other, side) =>
      slotLists.type.transform(op, other, side).map((edit) => ({ ...edit, passed: other.length })),
  }),
  'cursor-ignores-removal': specimen(text, 'ot.cursor', 1, {
    transformCursor: (cursor, op) => op.filter((edit) => edit.insert).reduce(moveCursor, cursor),
  }),
  'presence-stays-put': specimen(
    namedSlots,
    'ot.presence',
    1,
    { transformPresence: (at) => at },
    { presences },
  ),
  // It keeps TP2 on fresh operations, and fails only among sites with a causal chain.
  imine: specimen(imine, 'ot.convergence', 4, {}, { without: ['ot.tp2'] }),
}

module.exports = { FAULTY, SOUND }
