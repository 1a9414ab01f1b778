'use strict'

const assert = require('node:assert/strict')
const crypto = require('node:crypto')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const {
  adding,
  counter,
  failure,
  fuzzer,
  program,
  scratchFolder,
  summary,
  zoo,
} = require('./support')

const { FAULTY, SOUND } = zoo('specimens')
const tie = FAULTY['tie-ignores-side']
const withoutRemarks = ({ message }) =>
  message.replace(/, shrunk from.*|, \d+ steps?$/m, '').split('\ncase ')[0]

test('a failure is saved, tried first, and said to pass once it is fixed', (t) => {
  const options = { artifacts: scratchFolder(t) }
  const generate = tie.generator(fuzzer)
  const first = failure(tie.type, generate, 100, options)
  assert.deepEqual(JSON.parse(fs.readFileSync(first.caseFile)).steps, first.steps)
  const again = failure(tie.type, generate, 0, { ...options, seed: 2 })
  assert.match(again.message, /saved by an earlier run, and tried first/)
  assert.equal(withoutRemarks(again), withoutRemarks(first))
  assert.match(
    summary(t, SOUND.text.type, generate, 10, options),
    /1 saved case was tried first, and passed/,
  )
})

test('a saved case may be edited and saved as UTF-16; a broken one is named', (t) => {
  const parameters = [tie.type, tie.generator(fuzzer), 100, { artifacts: scratchFolder(t) }]
  const { caseFile } = failure(...parameters)
  const text = fs.readFileSync(caseFile, 'utf8')
  fs.writeFileSync(caseFile, `\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')
  assert.match(failure(...parameters).message, /tried first/)
  fs.writeFileSync(caseFile, text.slice(0, 50))
  assert.match(
    failure(...parameters).message,
    /ot\.convergence-\w+\.json: not a valid JSON case file/,
  )
})

test('by default the case goes under artifacts, whatever the type is called', (t) => {
  const cwd = scratchFolder(t)
  const script = `const { type, generator } = FAULTY['tie-ignores-side']
    fuzzer({ ...type, name: '../a/b' }, generator(fuzzer))`
  assert.match(program(script, { cwd }).stderr, /case {4}artifacts._._a_b.ot_laws.ot\.convergence/)
  assert.deepEqual(fs.readdirSync(path.join(cwd, 'artifacts')), ['_._a_b'])
})

test('a case that cannot be written is in the report', (t) => {
  const artifacts = path.join(scratchFolder(t), 'file')
  fs.writeFileSync(artifacts, '')
  const { message, law } = failure(tie.type, tie.generator(fuzzer), 100, { artifacts })
  assert.equal(law, 'ot.convergence')
  assert.match(message, /Cannot write to[^]*"steps"/)
})

test('the same seed gives the same run, and another seed another', () => {
  const amounts = (seed) => {
    const script = `let sum = 0
      const type = { create: () => 0, apply: (n) => n, transform: (op) => op }
      fuzzer(type, (n) => [void (sum += fuzzer.randomInt(1000)), n], 20)
      console.log(sum)`
    return program(script, { env: { SEED: seed } })
  }
  assert.equal(amounts('x').stdout, amounts('x').stdout)
  assert.notEqual(amounts('x').stdout, amounts('y').stdout)
  assert.match(amounts('x').stderr, /no violation in type after 20 iterations, seed x/)
})

test('variables turn laws on and off in a suite that is not edited', () => {
  const script = (name) => `const { type, generator } = FAULTY['${name}']
    fuzzer(type, generator(fuzzer), 50, { artifacts: false })`
  assert.equal(
    program(script('shatter-reverses'), { env: { OPFUZZ_WITHOUT: 'ot.shatter, ot.diff' } }).status,
    0,
  )
  assert.match(
    program(script('drops-undo-data'), { env: { OPFUZZ_WITH: 'ot.undo_data' } }).stderr,
    /violated: ot.undo_data/,
  )
})

test("the subject's own exception is the cause, and its stack is shown", () => {
  const { type, generator } = FAULTY['transform-throws-on-overlap']
  const error = failure(type, generator(fuzzer))
  assert.ok(error.cause instanceof RangeError)
  assert.match(
    error.message,
    /transform failed: RangeError: overlap[^]*\nthrown\n +at .*specimens\.js:\d+/,
  )
  assert.equal(failure(tie.type, tie.generator(fuzzer)).cause, undefined)
})

const { random: captured } = Math
for (const [name, randomReal] of Object.entries({
  'Math.random': () => Math.random(),
  'a Math.random from before the run': captured,
  crypto: () => crypto.randomInt(1e9) / 1e9,
})) {
  test(`a generator that uses ${name} gives a case that replays`, (t) => {
    const randomInt = (bound) => Math.floor(randomReal() * bound)
    const generate = tie.generator({
      randomReal,
      randomInt,
      randomWord: () => 'abcdefgh'[randomInt(8)],
    })
    const options = { artifacts: scratchFolder(t) }
    const first = failure(tie.type, generate, 2000, options)
    assert.doesNotMatch(first.message, /not deterministic/)
    assert.ok(first.steps.length <= 4, first.message)
    assert.equal(withoutRemarks(failure(tie.type, generate, 0, options)), withoutRemarks(first))
  })
}

test('the summary says when snapshots hide what they hold', (t) => {
  class Count {
    #n
    constructor(n) {
      this.#n = n
    }
    get n() {
      return this.#n
    }
  }
  const type = { ...counter, create: () => new Count(0), apply: ({ n }, add) => new Count(n + add) }
  const generate = ({ n }) => [1, new Count(n + 1)]
  assert.match(summary(t, type, generate, 10), /private fields, which were not compared/)
  assert.doesNotMatch(summary(t, { ...type, serialize: ({ n }) => n }, generate, 10), /private/)
})

test('a type that is not deterministic is reported as that', () => {
  let calls = 0
  const flaky = { ...counter, apply: (n, add) => n + add + Number(++calls % 500 === 0) }
  assert.match(
    failure(
      flaky,
      adding(() => 1),
    ).message,
    /not deterministic/,
  )
})

test("the subject's text cannot act on the terminal", (t) => {
  const escape = '\x1b[2J\u202e'
  const throwing = () => {
    throw new Error(escape)
  }
  const texts = [
    failure(
      { ...counter, transform: throwing },
      adding(() => 1),
      10,
      { seed: escape },
    ).message,
    summary(
      t,
      { ...counter, name: escape },
      adding(() => 1),
      10,
    ),
  ]
  for (const text of texts)
    assert.ok(text.includes('[2J') && !text.includes('\x1b') && !text.includes('\u202e'), text)
})
