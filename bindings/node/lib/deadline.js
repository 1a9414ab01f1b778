'use strict'
// The option `timeout`: ends a run that a function of the user's would keep going for ever.
//
// Node can end running code only at a time that is fixed beforehand, and the run cannot go on
// afterwards. So the limit is on the whole run, and there is none unless the user sets it.

const vm = require('node:vm')
const { source } = require('./random')
const { printable, show } = require('./show')

const LONGEST_ARGUMENT = 1000
const LONGEST_MILLISECONDS = 2 ** 32 - 1

/** @typedef {import('./settings').Settings} Settings */
/** @typedef {{ name: string, parameters: unknown[], began: number }} Call */

/** Knows which function of the user's is running. */
class Watch {
  /** Still set after the run is ended, which skips `finally`. @type {Call | undefined} */
  call

  /** @param {string} name @param {Function} original @param {unknown} [receiver] */
  function(name, original, receiver) {
    const watched = (/** @type {unknown[]} */ ...parameters) => {
      this.call = { name, parameters, began: performance.now() }
      try {
        return Reflect.apply(original, receiver, parameters)
      } finally {
        this.call = undefined
      }
    }
    // Some functions are known by how many arguments they take, and a generator by its source.
    Object.defineProperty(watched, 'length', { value: original.length })
    return Object.assign(watched, { toString: () => String(original) })
  }

  /** @param {any} type */
  type(type) {
    const members = new Map()
    const get = (/** @type {object} */ _, /** @type {string} */ name) => {
      if (typeof type[name] !== 'function') return type[name]
      if (!members.has(name)) members.set(name, this.function(`type.${name}`, type[name], type))
      return members.get(name)
    }
    return new Proxy({}, { get })
  }
}

/** @param {Call | undefined} call @param {number} timeout @param {string} seed */
function timedOut(call, timeout, seed) {
  const seconds = call ? (performance.now() - call.began) / 1000 : 0
  // A call that has taken a fair part of the whole run is not merely the last of many.
  if (!call || seconds < Math.min(Math.max(timeout, 1) / 4, 5)) {
    return new Error(
      `opfuzz ran out of time after ${timeout} s, with no call of the type or the generator ` +
        'running for long. Raise the timeout, or ask for fewer iterations',
    )
  }
  const shown = call.parameters.map(show)
  const lines = [
    'violated: hang (a case must end)',
    `${call.name} has not returned after ${seconds.toFixed(1)} s, given`,
    ...shown.map(
      (text) => `  ${text.slice(0, LONGEST_ARGUMENT)}${text[LONGEST_ARGUMENT] ? '…' : ''}`,
    ),
    '',
    `seed    ${seed}`,
  ]
  return Object.assign(new Error(lines.map(printable).join('\n')), { law: 'hang', steps: [], seed })
}

/**
 * Calls `run`, and returns its error, or one that says what was running when time ran out.
 * @param {number} timeout @param {Settings} settings @param {(settings: Settings) => Error | undefined} run
 * @returns {Error | undefined}
 */
function within(timeout, settings, run) {
  const watch = new Watch()
  const type = watch.type(settings.type)
  const generate = watch.function('generateRandomOp', settings.generate)
  const action = () => run({ ...settings, type, generate })
  const milliseconds = Math.min(Math.ceil(timeout * 1000), LONGEST_MILLISECONDS)
  try {
    return vm.runInNewContext(
      'action()',
      { action },
      { timeout: milliseconds, displayErrors: false },
    )
  } catch (error) {
    if (/** @type {any} */ (error)?.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
    if (source.inGenerator) source.leave()
    return timedOut(watch.call, timeout, settings.seed)
  }
}

module.exports = { within }
