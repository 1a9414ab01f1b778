'use strict'

const assert = require('node:assert/strict')
const { test } = require('node:test')
const { failure, fuzzer, run, zoo, ZOO } = require('./support')

const { PUBLISHED, published } = zoo('published')

for (const name of Object.keys(PUBLISHED)) {
  test(`${name} passes with its own generator`, () => {
    const { type, generate } = published(name, fuzzer)
    run(type, generate, 200)
  })
}

test('ot-json1 passes when it refuses conflicts', () => {
  run(
    require(require.resolve('ot-json1', { paths: [ZOO] })).type,
    published('ot-json1', fuzzer).generate,
    200,
  )
})

test("ot-json1's lost undo data is reported under the opt-in law, and is real", () => {
  const { type, generate } = published('ot-json1', fuzzer)
  const error = failure(type, generate, 2000, { with: ['ot.undo_data'] })
  assert.equal(error.law, 'ot.undo_data')
  assert.ok(error.steps.length <= 4, error.message)
})

test("ot-json0's normalize is not idempotent, which `canonical` reports", () => {
  const { type, generate } = published('ot-json0', fuzzer)
  assert.equal(failure(type, generate, 20_000, { canonical: true }).law, 'ot.normalize')
  const once = type.normalize([
    { p: [0], li: 1 },
    { p: [0], ld: 1, li: 2 },
    { p: [0], ld: 2 },
  ])
  assert.notDeepEqual(type.normalize(once), once)
})
