'use strict'
// Finds the native addon that was built for this machine.

const path = require('node:path')

/**
 * @typedef {object} Callbacks
 * @property {(request: number, a: number, b: number, c: number) => number} call
 * @property {(request: number, a: number, b: number, c: number) => string | null} read
 * @property {(doc: number, style: number, picks: string) => number} generate
 * @property {(text: string) => number} hold
 */
/** @typedef {{ run(callbacks: Callbacks, settings: string): string }} Addon */

const PLATFORM = `${process.platform}-${process.arch}`

/** @param {string} platform */
const addonFile = (platform) => path.join(__dirname, '..', 'addons', `${platform}.node`)

const loaded = { exports: /** @type {Addon} */ ({}) }

/** @returns {Addon} */
function addon() {
  const failures = []
  // Trying the usual C library first is much quicker than asking which one is in use.
  for (const platform of process.platform === 'linux'
    ? [PLATFORM, `${PLATFORM}-musl`]
    : [PLATFORM]) {
    try {
      // As `require` would, without the time that it takes to resolve a path.
      if (!loaded.exports.run) process.dlopen(loaded, addonFile(platform))
      return loaded.exports
    } catch (error) {
      failures.push(error)
    }
  }
  throw new AggregateError(
    failures,
    `opfuzz has no addon that loads on ${PLATFORM}. To build one, install Rust and run ` +
      '`npm run build` in the folder bindings/node of its repository',
  )
}

module.exports = { addon, addonFile, PLATFORM }
