'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { source } = require('../lib/random')
const { adding, counter, failure, fuzzer, program, run } = require('./support')

const { randomInt, randomReal, randomWord } = fuzzer

function answers(style, picks, draw) {
  source.enter(style, picks, 7)
  const made = draw()
  source.leave()
  return made
}

const assorted = () => [
  ...[0, 1, 2, 2.5, 7, 1000, 65536, 1e9].map(randomInt),
  randomReal(),
  randomWord(),
  ...Array.from({ length: 30 }, () => randomInt(3)),
]

test('outside a run, SEED decides the answers', () => {
  const script = 'console.log(fuzzer.randomInt(1e9), fuzzer.randomReal(), fuzzer.randomWord())'
  const [first, again, other] = ['a', 'a', '7'].map(
    (SEED) => program(script, { env: { SEED } }).stdout,
  )
  assert.match(first, /^\d+ 0\.\d+ [a-z]*\n$/i)
  assert.equal(first, again)
  assert.notEqual(first, other)
})

test('in every style, answers are in range and are given again by the resolved picks', () => {
  for (let style = 1; style < 0x10000; style += 37) {
    const made = answers(style, 'seed', assorted)
    assert.deepEqual(answers(0, source.resolved(), assorted), made)
    const bounds = [1, 1, 2, 3, 7, 1000, 65536, 1e9, 1]
    assert.ok(
      bounds.every((bound, index) => made[index] >= 0 && made[index] < bound),
      String(made),
    )
  }
})

test('the plain style is uniform', () => {
  const counts = Array(10).fill(0)
  for (let seed = 0; seed < 10_000; seed++) counts[answers(1, String(seed), () => randomInt(10))]++
  assert.ok(
    counts.every((count) => count > 880 && count < 1120),
    String(counts),
  )
})

test('saved draws keep their answers', () => {
  const draw = () => [randomInt(100), randomWord(), randomReal().toFixed(3), randomInt(5)].join()
  const made = [0, 1, 0x2000, 0x9123, 0xf002, 0x900c].map((style) =>
    answers(style, '\x07\x09\x02', draw),
  )
  assert.deepEqual(made, [
    '7,of,0.500,0',
    '70,Gum,0.439,1',
    '8,buzzard,0.092,3',
    '91,chaffinch,0.336,4',
    '0,Ox,0.026,0',
    '1,pebble,0.293,2',
  ])
})

test('loops that wait for a large or a small draw end', () => {
  const waits = [
    () => randomReal() > 0.99,
    () => randomReal() < 0.01,
    () => randomInt(100) === 99,
    () => randomInt(100) === 0,
    () => randomWord() === '',
  ]
  const tries = () => {
    let count = 0
    for (const arrived of waits) while (!arrived()) count++
    return count
  }
  run(counter, adding(tries), 200)
  const clipping = { ...counter, transform: (add) => Math.min(add, 20) }
  assert.equal(failure(clipping, adding(tries)).steps.length, 2)
})

for (const [name, goesOn] of Object.entries({
  'low fractions': () => randomReal() < 0.5,
  'high fractions': () => randomReal() > 0.5,
  'one middling number': () => randomInt(3) === 1,
})) {
  test(`a streak of a hundred ${name} is drawn, and shrunk to just that`, () => {
    const streak = () => {
      let length = 0
      while (goesOn()) length++
      return length
    }
    const error = failure(
      { ...counter, apply: (n, add) => n + (add < 100 ? add : 0) },
      adding(streak),
    )
    assert.match(error.message, /the operation +100\n/)
  })
}

test('fractions do not repeat within a case, so they can be ids', () => {
  const set = {
    create: () => [],
    apply: (ids, id) => [...new Set([...ids, id])].sort(),
    transform: (id) => id,
  }
  const generate = (ids) => {
    const id = Math.random().toString(36)
    return [id, [...ids, id].sort()]
  }
  run(set, generate, 100)
})

test('Math.random is given back, also after a failure', () => {
  const { random } = Math
  failure(
    { ...counter, transform: () => 0 },
    adding(() => Math.floor(Math.random() * 10)),
  )
  assert.equal(Math.random, random)
})
