'use strict'

const assert = require('node:assert/strict')
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const fuzzer = require('..')

const PACKAGE = path.join(__dirname, '..')
const ZOO = path.join(PACKAGE, '..', '..', 'zoo', 'node')

/** Runs the fuzzer, silently and with no case files. */
const run = (type, generate, iterations, options) =>
  fuzzer(type, generate, iterations, { artifacts: false, quiet: true, seed: 1, ...options })

/** The error that `run` must throw. */
function failure(...parameters) {
  try {
    run(...parameters)
  } catch (error) {
    return error
  }
  return assert.fail('the run passed')
}

/** The summary of a run that must pass. */
function summary(context, type, generate, iterations, options) {
  const { mock } = context.mock.method(console, 'error', () => {})
  run(type, generate, iterations, { ...options, quiet: false })
  mock.restore()
  return mock.calls[0].arguments[0]
}

function scratchFolder(context) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'opfuzz-test-'))
  context.after(() => fs.rmSync(folder, { recursive: true }))
  return folder
}

/** Runs a program that has `fuzzer` and the zoo's `FAULTY` and `SOUND`. */
function program(source, { cwd, env } = {}) {
  const prelude = `const fuzzer = require(process.argv[1]), { FAULTY, SOUND } = require(process.argv[2]);`
  const parameters = ['-e', prelude + source, PACKAGE, path.join(ZOO, 'specimens.js')]
  return spawnSync(process.execPath, parameters, {
    cwd,
    env: { ...process.env, ...env },
    encoding: 'utf8',
  })
}

const zoo = (name) => require(path.join(ZOO, name))

/** A sound type that any generator of whole numbers suits. */
const counter = {
  name: 'counter',
  create: () => 0,
  apply: (n, add) => n + add,
  transform: (add) => add,
}
const adding = (amount) => (n) => {
  const add = amount()
  return [add, n + add]
}

module.exports = {
  adding,
  counter,
  failure,
  fuzzer,
  program,
  run,
  scratchFolder,
  summary,
  zoo,
  ZOO,
}
