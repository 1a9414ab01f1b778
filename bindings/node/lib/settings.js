'use strict'
// Checks the arguments of `fuzzer`, and fills in what they leave out.

const { show } = require('./show')

const TARGETS = ['ot_laws', 'ot_server', 'ot_convergence']
const REQUIRED = ['create', 'apply', 'transform']
const OPTIONAL = `compose invert invertWithDoc makeInvertible normalize shatter diff diffX prune
serialize deserialize serializeOp deserializeOp transformX transpose checkOp checkValidOp
transformPresence`.split(/\s+/)
const CURSORS = ['transformCursor', 'transformSelection', 'transformPosition']

/** @param {unknown} value */
const isFunction = (value) => typeof value === 'function'
/** @param {unknown} value */
const isNames = (value) => Array.isArray(value) && value.every((name) => typeof name === 'string')
/** @param {unknown} value */
const isSeconds = (value) => typeof value === 'number' && value >= 0

/** What each option must be. @type {Record<string, [string, (value: any) => boolean]>} */
const OPTIONS = {
  with: ['an array of names', isNames],
  without: ['an array of names', isNames],
  seed: ['a number or a string', (value) => typeof value === 'number' || typeof value === 'string'],
  artifacts: ['a path or false', (value) => value === false || typeof value === 'string'],
  timeout: ['a number of seconds from 0 up', isSeconds],
  quiet: ['a boolean', (value) => typeof value === 'boolean'],
  canonical: ['a boolean', (value) => typeof value === 'boolean'],
  text: ['a boolean or a function', (value) => typeof value === 'boolean' || isFunction(value)],
  cursorUnit: ['"utf16" or "codePoint"', (value) => value === 'utf16' || value === 'codePoint'],
  presences: ['a function', isFunction],
  isConflict: ['a function', isFunction],
  copy: ['a function', isFunction],
}

/**
 * @typedef {object} Settings
 * @property {any} type
 * @property {string} name
 * @property {(doc: any) => unknown} generate
 * @property {number} iterations
 * @property {string} seed
 * @property {string[]} with
 * @property {string[]} without
 * @property {string[]} targets
 * @property {string | undefined} artifacts
 * @property {number} timeout In seconds, or 0 for none.
 * @property {boolean} quiet
 * @property {boolean} canonical
 * @property {((doc: any) => unknown) | undefined} text
 * @property {boolean} guessesText Whether `text` is only a guess, to be dropped if it is wrong.
 * @property {string | undefined} moveCursor The name of the type's function for cursors.
 * @property {'utf16' | 'codePoint' | undefined} cursorUnit
 * @property {((doc: any) => Iterable<readonly [unknown, unknown]>) | undefined} presences
 * @property {(thrown: any) => boolean} isConflict
 * @property {((doc: any) => unknown) | undefined} copy
 */

/** @param {string} name @param {unknown} value */
function requireFunction(name, value) {
  if (typeof value !== 'function') {
    throw new TypeError(`${name} must be a function, but is ${show(value).slice(0, 80)}`)
  }
  if (/^\[object Async/.test({}.toString.call(value))) {
    throw new TypeError(`${name} is an async function, but must be synchronous`)
  }
}

/** @param {any} type */
function checkType(type) {
  if (Object(type) !== type) throw new TypeError(`type must be an OT type, but is ${show(type)}`)
  if (!type.transform && type.type?.transform) {
    throw new TypeError('type.transform is missing: pass the `type` of this module, not the module')
  }
  for (const name of REQUIRED) requireFunction(`type.${name}`, type[name])
  for (const name of [...OPTIONAL, ...CURSORS])
    if (type[name]) requireFunction(`type.${name}`, type[name])
}

/** @param {any} options */
function checkOptions(options) {
  if (Object(options) !== options) {
    throw new TypeError(`options must be an object, but is ${show(options)}`)
  }
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(OPTIONS, name)) {
      throw new TypeError(
        `no option is called ${show(name)}; there are ${Object.keys(OPTIONS).join(', ')}`,
      )
    }
    const [wanted, fits] = OPTIONS[name]
    if (value !== undefined && !fits(value)) {
      throw new TypeError(`options.${name} must be ${wanted}, but is ${show(value)}`)
    }
  }
}

/** @param {string} variable */
const namesIn = (variable) => process.env[variable]?.split(/[\s,]+/).filter(Boolean) ?? []

/**
 * @param {any} type @param {any} generate @param {unknown} iterations
 * @param {import('./index').Options<any>} options
 * @returns {Settings}
 */
function settle(type, generate, iterations, options) {
  checkType(type)
  requireFunction('generateRandomOp', generate)
  checkOptions(options)
  const count = typeof iterations === 'string' ? Number(iterations) : iterations
  if (typeof count !== 'number' || !(count >= 0)) {
    throw new TypeError(`iterations must be a number from 0 up, but is ${show(iterations)}`)
  }
  const timeout = options.timeout ?? Number(process.env.OPFUZZ_TIMEOUT ?? 0)
  if (!isSeconds(timeout)) {
    throw new TypeError(
      `OPFUZZ_TIMEOUT must be ${OPTIONS.timeout[0]}, but is ${show(process.env.OPFUZZ_TIMEOUT)}`,
    )
  }
  const name = typeof type.name === 'string' && type.name ? type.name : 'type'
  const off = [...(options.without ?? []), ...namesIn('OPFUZZ_WITHOUT')]
  const targets = TARGETS.filter(
    (target) => !off.includes(target) && (type.tp2 || target !== 'ot_convergence'),
  )
  if (targets.length === 0) throw new TypeError('every target is turned off')
  const moveCursor = CURSORS.find((name) => isFunction(type[name]))
  const text = options.text ?? (moveCursor !== undefined || /text/i.test(name))
  const folder = name.replace(/[^\w.-]|^\./g, '_').slice(0, 100)
  return {
    type,
    name,
    generate,
    iterations: Math.min(Math.max(count, 1), Number.MAX_SAFE_INTEGER),
    seed: String(options.seed ?? process.env.SEED ?? 1),
    with: [...(options.with ?? []), ...namesIn('OPFUZZ_WITH')],
    without: off.filter((law) => !TARGETS.includes(law)),
    targets,
    artifacts:
      options.artifacts === false ? undefined : (options.artifacts ?? `artifacts/${folder}`),
    timeout,
    quiet: options.quiet ?? false,
    canonical: options.canonical ?? Boolean(type.tp2 || type.prune),
    text: text === true ? (doc) => doc : text || undefined,
    guessesText: options.text === undefined,
    moveCursor,
    cursorUnit: options.cursorUnit ?? (/unicode/i.test(name) ? 'codePoint' : undefined),
    presences: options.presences,
    isConflict: options.isConflict ?? ((thrown) => thrown?.name === 'writeConflict'),
    copy: options.copy,
  }
}

module.exports = { settle }
