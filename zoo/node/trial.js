'use strict'
// One fuzzer on one subject, in a process of its own. bench.js starts it, and reads a line of JSON.

const fs = require('node:fs')

const { tool, subject, task, iterations } = JSON.parse(process.argv[2])

/** The added laws. */
const NOT_IN_OT_FUZZER = `ot.well_formed ot.transform_pair ot.arguments ot.compose_associative
ot.compose_transformed ot.invert_composed ot.invert_with_doc ot.normalize ot.serialize ot.intention
ot.cursor ot_server ot_convergence`.split(/\s+/)

function since(before) {
  const { user, system } = process.cpuUsage(before)
  return (user + system) / 1000
}

function cpuTime(action) {
  const before = process.cpuUsage()
  const result = action()
  return [since(before), result]
}

function load(fuzzer) {
  const { FAULTY, SOUND } = require('./specimens')
  const specimen = FAULTY[subject] ?? SOUND[subject]
  if (specimen) return { ...specimen, generate: specimen.generator(fuzzer) }
  const name = subject.includes(':') ? require('./mutants').plant(subject) : subject
  const loaded = require('./published').published(name, fuzzer)
  // ot-fuzzer demands undo data that ot-json1 says it drops, and so could test nothing else.
  if (name === 'ot-json1') loaded.type = { ...loaded.type, invert: undefined }
  return loaded
}

const [loading, fuzzer] = cpuTime(() => require(tool === 'opfuzz' ? '../../bindings/node' : tool))
const { type, generate, options } = load(fuzzer)

const TASKS = {
  /** From the call to the exception, which for opfuzz comes after shrinking and saving. */
  failure() {
    // Only a case that has failed is asked for its picks, so the first request ends the search.
    let searching
    const source = globalThis[Symbol.for('opfuzz.source.1')] ?? {}
    const { resolved } = source
    source.resolved = () => ((searching ??= since(began)), resolved.call(source))
    const began = process.cpuUsage()
    const [running, error] = cpuTime(() => {
      try {
        return fuzzer(type, generate, iterations, options)
      } catch (error) {
        return error
      }
    })
    return {
      loading,
      running,
      searching: searching ?? running,
      found: error !== undefined,
      law: error?.law,
      steps: error?.steps?.length,
    }
  },

  throughput() {
    let transforms = 0
    const counted = {
      ...type,
      transform: (op, other, side) => (transforms++, type.transform(op, other, side)),
    }
    const run = () => fuzzer(counted, generate, iterations, { without: NOT_IN_OT_FUZZER })
    run()
    transforms = 0
    const [milliseconds] = cpuTime(run)
    return { perSecond: (1000 * transforms) / milliseconds }
  },

  cost: () => ({ milliseconds: cpuTime(() => fuzzer(type, generate))[0] }),

  /** The peak so far, after each million edits. */
  memory() {
    const megabytes = []
    let edits = 0
    const measured = (doc) => {
      if (++edits % 1e6 === 0) megabytes.push(Math.round(process.resourceUsage().maxRSS / 1024))
      return generate(doc)
    }
    fuzzer(type, measured, iterations)
    return { megabytes }
  },
}

fs.writeSync(3, JSON.stringify(TASKS[task]()))
