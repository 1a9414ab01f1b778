'use strict'

const { randomInt, randomReal, randomWord, withMathRandom } = require('./random')
const { run } = require('./run')
const { settle } = require('./settings')

let running = false

/**
 * @param {unknown} type @param {unknown} generateRandomOp @param {unknown} [iterations]
 * @param {import('./index').Options<any>} [options]
 */
function fuzzer(type, generateRandomOp, iterations, options) {
  const settings = settle(type, generateRandomOp, iterations ?? 2000, options ?? {})
  if (running) throw new Error('fuzzer cannot be called from within a run')
  running = true
  let violation
  try {
    const { timeout } = settings
    violation = withMathRandom(() =>
      timeout ? require('./deadline').within(timeout, settings, run) : run(settings),
    )
  } finally {
    running = false
  }
  if (violation) {
    Error.captureStackTrace(violation, fuzzer)
    throw violation
  }
}

// In this form, Node finds the names for ES modules to import, and TypeScript lets the module be a function.
exports.randomInt = randomInt
exports.randomReal = randomReal
exports.randomWord = randomWord
Object.assign(module, { exports: Object.assign(fuzzer, exports) })
