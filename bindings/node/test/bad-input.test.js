'use strict'

const assert = require('node:assert/strict')
const { once } = require('node:events')
const { test } = require('node:test')
const vm = require('node:vm')
const { Worker } = require('node:worker_threads')
const { adding, counter, failure, fuzzer, run } = require('./support')

const generate = adding(() => 1)
const refused = (message, ...parameters) =>
  assert.throws(() => run(...parameters), { name: 'TypeError', message })

test('unusable arguments get a TypeError that says what is wrong', () => {
  for (const name of ['create', 'apply', 'transform']) {
    refused(
      `type.${name} must be a function, but is undefined`,
      { ...counter, [name]: undefined },
      generate,
    )
  }
  refused(/type must be an OT type, but is null/, null, generate)
  refused(/pass the `type` of this module/, { type: counter }, generate)
  refused(/type.compose must be a function/, { ...counter, compose: 1 }, generate)
  refused(/generateRandomOp must be a function/, counter)
  for (const count of [-1, NaN, 'many', {}])
    refused(/iterations must be a number/, counter, generate, count)
  refused(/no option is called "laws"/, counter, generate, 1, { laws: [] })
  refused(/options.without must be an array/, counter, generate, 1, { without: 'ot.apply' })
  refused(/every target is turned off/, counter, generate, 1, { without: ['ot_laws', 'ot_server'] })
})

test('a generator must return a pair, every time', () => {
  for (const result of [undefined, 1, 'ab', [1], { op: 1, snapshot: 1 }]) {
    refused(/must return a pair, \[op, newSnapshot\], but returned/, counter, () => result)
  }
  refused(/must return a pair/, counter, (n) => (n < 5 ? [1, n + 1] : null))
})

test('async functions are refused, and their rejections handled', () => {
  const rejecting = () => Promise.reject(new Error('later'))
  refused(/generateRandomOp is an async function/, counter, async (n) => generate(n))
  refused(/generateRandomOp returned a promise/, counter, rejecting)
  for (const name of [
    'create',
    'apply',
    'transform',
    'compose',
    'invert',
    'serialize',
    'shatter',
    'diffX',
    'checkOp',
    'transformCursor',
  ]) {
    const type = (replacement) => ({ ...counter, [name]: replacement })
    refused(
      `type.${name} is an async function, but must be synchronous`,
      type(async () => {}),
      generate,
    )
    refused(
      `type.${name} returned a promise, but must be synchronous`,
      type((_) => rejecting(_)),
      generate,
      50,
      { text: String },
    )
  }
})

function cyclic() {
  const value = { items: [] }
  value.items.push(value, value)
  return value
}

function revoked() {
  const { proxy, revoke } = Proxy.revocable({}, {})
  revoke()
  return proxy
}

const ODD_VALUES = [
  () => undefined,
  () => null,
  () => Symbol('odd'),
  () => 1n,
  () => NaN,
  () => '\ud800\0',
  () => 'x'.repeat(200_000),
  () => () => {},
  () => Object.create(null),
  () => new Uint8Array(3),
  () => Array.from({ length: 20_000 }).reduce((inner) => [inner], []),
  () => Array.from({ length: 60 }).reduce((inner) => [inner, inner], []),
  () => ({
    get message() {
      throw new Error('getter')
    },
  }),
  cyclic,
  revoked,
]

test('whatever a function throws or returns, the result is a report', () => {
  const type = { ...counter, compose: (a, b) => a + b, invert: (add) => -add }
  for (const make of ODD_VALUES) {
    const throwing = () => {
      throw make()
    }
    for (const misbehave of [make, throwing]) {
      for (const name of Object.keys(type).slice(1)) {
        if (name === 'create' && misbehave === make) continue
        const error = failure(
          { ...type, [name]: misbehave, apply: name === 'apply' ? misbehave : strictApply },
          generate,
          20,
        )
        assert.match(String(error.law), /^ot\./, `${name}, ${make}: ${error.stack}`)
      }
    }
    assert.equal(failure(type, throwing).law, 'ot.generator')
    assert.equal(failure({ ...type, serialize: throwing }, generate).law, 'ot.error')
  }
})

function strictApply(n, add) {
  if (!Number.isInteger(add)) throw new TypeError('not a number')
  return n + add
}

test('a stack overflow in the type is a report', () => {
  const transform = (op) => transform(op) + 1
  assert.match(failure({ ...counter, transform }, generate).message, /Maximum call stack/)
})

function spin() {
  for (;;);
}

test('with a timeout, a call that never returns is a report, and the next run is sound', () => {
  const type = { ...counter, transform: (add) => (add === 7 ? spin() : add) }
  const drawn = adding(() => fuzzer.randomInt(10))
  const error = failure(type, drawn, 2000, { timeout: 1 })
  assert.equal(error.law, 'hang')
  assert.match(error.message, /type.transform has not returned after .* s, given\n {2}7\n {2}\d\n/)

  const { random } = Math
  const stuck = failure(counter, (n) => (n > 4 ? spin() : generate(n)), 2000, { timeout: 1 })
  assert.match(stuck.message, /generateRandomOp has not returned after .* s, given\n {2}5\n/)
  assert.equal(Math.random, random)
  assert.equal(require('../lib/random').source.inGenerator, false)
  run(counter, drawn, 20)
})

test('a run that is only long is not called a hang', () => {
  const error = failure(counter, generate, Infinity, { timeout: 1 })
  assert.match(error.message, /ran out of time after 1 s/)
  assert.equal(error.law, undefined)
})

test('a timeout that is not reached changes nothing', () => {
  const type = { ...counter, transformX: (left, right) => [left + 1, right] }
  const [free, limited] = [0, Infinity].map((timeout) => failure(type, generate, 200, { timeout }))
  assert.deepEqual([limited.law, limited.steps], [free.law, free.steps])
  refused(/must return a pair/, counter, () => 1, 10, { timeout: 60 })
  refused(/options.timeout must be a number of seconds/, counter, generate, 1, { timeout: -1 })
})

test('cyclic snapshots are copied and compared', () => {
  const create = (count = 0) => Object.assign(cyclic(), { count })
  const type = {
    ...counter,
    create,
    apply: (doc, add) => Object.assign(doc, { count: doc.count + add }),
  }
  const generate = ({ count }) => [1, create(count + 1)]
  run(type, generate, 5)
  assert.match(
    failure({ ...type, transform: () => 2 }, (doc) => [3, generate(doc)[1]]).message,
    /\[circular\]/,
  )
})

test('values from another realm, as under Jest, are plain data', () => {
  const [type, generate] = vm.runInNewContext(`[
    { create: () => ({ n: [0] }), apply: (doc, add) => ((doc.n[0] += add), doc), transform: (add) => add },
    (doc) => [1, { n: [doc.n[0] + 1] }],
  ]`)
  run(type, generate, 20)
})

test('a run within a run is refused, and the next is not', () => {
  assert.match(failure(counter, () => fuzzer(counter, generate)).message, /from within a run/)
  run(counter, generate, 1)
})

test('a worker can be ended in the middle of a run', async () => {
  const source = `const { adding, counter, run } = require(${JSON.stringify(require.resolve('./support'))})
    let edits = 0
    const started = () => (++edits === 1000 && require('node:worker_threads').parentPort.postMessage(0), 1)
    run(counter, adding(started), Infinity)`
  const worker = new Worker(source, { eval: true })
  await once(worker, 'message')
  assert.equal(await worker.terminate(), 1)
})
