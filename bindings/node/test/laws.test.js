'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { adding, counter, failure, fuzzer, run, summary, zoo } = require('./support')

const { FAULTY, SOUND } = zoo('specimens')
const parts = ({ type, generator }) => [type, generator(fuzzer)]
const listed = (text, label) => text.match(new RegExp(`\\n  ${label}: (.*)`))[1].split(' ')

for (const [name, specimen] of Object.entries(FAULTY)) {
  test(`${name} breaks ${specimen.law}`, () => {
    const error = failure(...parts(specimen), 2000, specimen.options)
    assert.equal(error.law, specimen.law, error.stack)
    assert.ok(error.steps.length <= specimen.steps, error.message)
    assert.ok(error.message.startsWith(`violated: ${specimen.law} (`))
    assert.doesNotMatch(error.message, /not deterministic/)
  })
}

test('the sound types pass, and between them meet every law that a specimen breaks', (t) => {
  const texts = Object.values(SOUND).map((sound) => summary(t, ...parts(sound), 200, sound.options))
  const checked = new Set(texts.flatMap((text) => listed(text, 'checked')))
  const all = [...listed(texts[0], 'checked'), ...listed(texts[0], 'not checked')]
  assert.deepEqual(
    all.filter((law) => !checked.has(law)),
    ['ot.undo_data'],
  )
  assert.deepEqual(new Set(Object.values(FAULTY).map(({ law }) => law)), new Set(all))
})

test('each target finds a fault without the others', () => {
  const [type, generate] = parts(FAULTY['tie-ignores-side'])
  assert.match(failure(type, generate, 100, { without: ['ot_laws'] }).message, /client 1/)
  const without = ['ot_laws', 'ot_server']
  assert.match(failure({ ...type, tp2: true }, generate, 100, { without }).message, /sites, peers/)
})

test('laws are turned off by name', (t) => {
  const cursor = parts(FAULTY['cursor-ignores-removal'])
  const text = summary(t, ...cursor, 100, { without: ['ot.cursor'] })
  assert.ok(listed(text, 'not checked').includes('ot.cursor'))
  run(...parts(FAULTY['compose-in-place']), 100, { without: ['ot.arguments'] })
  run(...parts(FAULTY.imine), 200, { without: ['ot.tp2', 'ot.convergence'] })
  assert.match(failure(...cursor, 1, { without: ['cursor'] }).message, /no law is called "cursor"/)
})

test('a conflict that the type refuses is no fault', (t) => {
  const refusing = (name) => ({
    ...counter,
    transform() {
      throw Object.assign(new Error('refused'), { name })
    },
  })
  const generate = adding(() => 1)
  assert.match(
    summary(t, refusing('writeConflict'), generate, 50),
    /nearly all transforms were refused/,
  )
  assert.match(summary(t, refusing('writeConflict'), generate, 1), /conflicts refused: \d+/)
  assert.equal(
    failure(refusing('writeConflict'), generate, 1, { isConflict: () => false }).law,
    'ot.error',
  )
  assert.equal(failure(refusing('Clash'), generate, 50).law, 'ot.error')
  run(refusing('Clash'), generate, 50, { isConflict: ({ name }) => name === 'Clash' })
})

test('strings that are not text raise no alarm of intention', () => {
  const register = {
    name: 'register',
    create: () => '',
    apply: (value, op) => op ?? value,
    transform: (op, other, side) => (other === null || side === 'left' ? op : null),
  }
  const generate = () => Array(2).fill(fuzzer.randomWord())
  run(register, generate, 200)
  assert.equal(failure(register, generate, 200, { text: true }).law, 'ot.intention')
})

test('a deleted range may swallow an insert, unless the user says that the type is text', () => {
  // An operation replaces `cut` characters at `at`, and either only cuts or only inserts.
  const apply = (doc, { at, cut, insert }) => doc.slice(0, at) + insert + doc.slice(at + cut)
  const inside = (at, range) => range.at < at && at < range.at + range.cut
  const shifted = (at, other, yields) =>
    at < other.at || (at === other.at && !yields)
      ? at
      : Math.max(other.at, at - other.cut) + other.insert.length
  const transform = (op, other, side) => {
    const at = shifted(op.at, other, op.cut > 0 || side === 'right')
    if (op.cut === 0) return { at, cut: 0, insert: inside(op.at, other) ? '' : op.insert }
    return { at, cut: shifted(op.at + op.cut, other, false) - at, insert: '' }
  }
  const generate = (doc) => {
    const at = fuzzer.randomInt(doc.length + 1)
    const cut = fuzzer.randomInt(Math.min(doc.length - at, 3) + 1)
    const op = { at, cut, insert: cut > 0 ? '' : fuzzer.randomWord() }
    return [op, apply(doc, op)]
  }
  const type = { name: 'simple text', create: () => '', apply, transform }
  run(type, generate, 1000)
  assert.equal(failure(type, generate, 1000, { text: true }).law, 'ot.intention')
})

test('text with astral characters, which edits split, raises no alarm', () => {
  const randomWord = () => fuzzer.randomWord() + '😀🦉🌲'.slice(0, 2 * fuzzer.randomInt(4))
  const { type, generator } = SOUND.text
  for (const cursorUnit of [undefined, 'utf16']) {
    run(type, generator({ ...fuzzer, randomWord }), 200, { cursorUnit })
  }
})

test('an iteration is about ten edits', () => {
  let edits = 0
  run(
    counter,
    adding(() => ++edits % 1),
    500,
  )
  assert.ok(edits > 4500 && edits < 9000, String(edits))
})

test('snapshots keep their classes, and methods their `this`', () => {
  class Total {
    #count
    constructor(count) {
      this.#count = count
    }
    add(amount) {
      this.#count += amount
      return this
    }
    get count() {
      return this.#count
    }
  }
  class Type {
    #one = 1
    create = () => new Total(0)
    apply(total, amount) {
      return total.add(amount * this.#one)
    }
    transform = (amount) => amount
    serialize = (total) => total.count
  }
  const generate = ({ count }) => [2, new Total(count + 2)]
  run(new Type(), generate, 50, { copy: ({ count }) => new Total(count) })
  run(Object.assign(new Type(), { deserialize: (count) => new Total(count) }), generate, 50)
})
