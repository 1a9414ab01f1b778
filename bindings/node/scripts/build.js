'use strict'
// Builds the addon with Cargo and puts it where the package looks. Arguments go to Cargo.

const { execFileSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { addonFile, PLATFORM } = require('../lib/addon')

const report = /** @type {any} */ (process.report.getReport())
const musl = process.platform === 'linux' && !report.header.glibcVersionRuntime

const messages = execFileSync(
  'cargo',
  [
    'build',
    '--release',
    '--locked',
    '--message-format=json-render-diagnostics',
    ...process.argv.slice(2),
  ],
  {
    cwd: path.join(__dirname, '..'),
    encoding: 'utf8',
    maxBuffer: Infinity,
    stdio: ['ignore', 'pipe', 'inherit'],
    // Rust links musl statically by default, which a shared library cannot.
    env: musl ? { ...process.env, RUSTFLAGS: '-C target-feature=-crt-static' } : process.env,
  },
)
const { filenames } = messages
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))
  .findLast(({ target }) => target?.name === 'opfuzz_node')

const addon = addonFile(musl ? `${PLATFORM}-musl` : PLATFORM)
fs.mkdirSync(path.dirname(addon), { recursive: true })
// A new file, since a running process may have the old one mapped.
fs.rmSync(addon, { force: true })
fs.copyFileSync(
  filenames.find((/** @type {string} */ name) => /\.(so|dylib|dll)$/.test(name)),
  addon,
)
console.log(`built ${path.relative('.', addon)}`)
