'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { isDeepStrictEqual } = require('node:util')
const vm = require('node:vm')
const { show } = require('../lib/show')
const { copy, equal } = require('../lib/values')

class Point {
  x = [1]
}

const MAKERS = [
  ...[0, -0, NaN, '0', 0n, null, undefined].map((primitive) => () => primitive),
  () => [],
  () => ({}),
  () => Object.create(null),
  () => [undefined],
  () => Array(1),

  () => ({ x: undefined }),
  () => ({ y: undefined }),
  () => ({ x: [1] }),
  () => ({ x: [-0] }),
  () => JSON.parse('{"__proto__": {"x": 1}}'),
  () => new Point(),
  () => new Map([['x', [1]]]),
  () => new Map([['x', [2]]]),
  () => new Set([[1]]),
  () => new Date(0),
  () => new Date(1),
  () => Buffer.from([1]),
  () => Uint8Array.of(1),
  ...[1, 2].map((byte) => () => Uint8Array.of(byte).buffer),
  ...[1, 2].map((byte) => () => new DataView(Uint8Array.of(0, byte).buffer, 1)),
  () => /x/,
]

test('equality is that of assert.deepStrictEqual, and what differs is shown to', () => {
  for (const first of MAKERS) {
    for (const second of MAKERS) {
      const [a, b] = [[first()], [second()]]
      assert.equal(equal(a, b), isDeepStrictEqual(a, b), `${first} and ${second}`)
      assert.equal(show(a) === show(b), first === second, `${first} and ${second}`)
    }
  }
})

test('plain data is equal whichever realm made it, and a copy stays in its own', () => {
  const [foreign, List] = vm.runInNewContext('[{ x: [1] }, Array]')
  assert.ok(equal(foreign, { x: [1] }) && !equal(foreign, new Point()))
  assert.ok(!equal(foreign.x, new (class extends Array {})(0).concat(1)))
  for (let i = 0; i < 100_000; i++) assert.ok(copy([[i], foreign])[1].x instanceof List)
})

test('a stray property of a list is a difference', () => {
  const stray = Object.assign([1], { [-1]: 2 })
  assert.ok(!equal([1], stray) && !equal(stray, [1]))
  assert.equal(show(stray), '[1, "-1": 2]')
})

test('a copy is equal, and shares nothing that can change', () => {
  for (const make of MAKERS) assert.deepEqual(copy({ value: make() }), { value: make() })
  const original = { point: new Point(), map: new Map([['x', [1]]]), bytes: Buffer.from([1]) }
  const before = show(original)
  const copied = copy(original)
  copied.point.x[0] = copied.map.get('x')[0] = copied.bytes[0] = 2
  assert.equal(show(original), before)
})

test('raw memory is copied too', () => {
  const original = [new ArrayBuffer(1), new DataView(new ArrayBuffer(1))]
  const [buffer, view] = copy(original)
  new Uint8Array(buffer)[0] = 1
  view.setUint8(0, 1)
  assert.equal(show(original), '[ArrayBuffer [0], DataView [0]]')
})
