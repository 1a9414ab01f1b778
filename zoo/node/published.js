'use strict'
// Six published types, each with the generator that its own package ships, unmodified.

const fs = require('node:fs')
const Module = require('node:module')

// ot-json1's generator asks for a copy of this file, which its package leaves out.
const TEXT_GENERATOR = 'ot-text-unicode/test/genOp.js'

const { require: original } = Module.prototype

/** Makes `require('ot-fuzzer')` give `fuzzer` from now on, as it would under an alias. */
function alias(fuzzer) {
  Module.prototype.require = function (name) {
    if (name === 'ot-fuzzer') return fuzzer
    return name === './genTextOp'
      ? original.call(module, TEXT_GENERATOR)
      : original.call(this, name)
  }
}

/** The compiler runs only once, since its warm-up would be counted in the timings that follow. */
function coffee(name) {
  const file = require.resolve(name)
  const compiled = `${file}.js`
  if (!fs.existsSync(compiled)) {
    const draft = `${compiled}.${process.pid}`
    fs.writeFileSync(draft, require('coffeescript').compile(fs.readFileSync(file, 'utf8')))
    fs.renameSync(draft, compiled)
  }
  return require(compiled)
}

/** rich-text's generator is private to its test, which hands it to the fuzzer. */
function richTextGenerator(fuzzer) {
  let generate
  alias(Object.assign((_type, given) => (generate = given), fuzzer))
  globalThis.describe = globalThis.it = (_name, body) => body()
  require('rich-text/test/fuzzer.js')
  delete globalThis.describe
  delete globalThis.it
  return generate
}

/** For each package: its generator, and the file that holds its algebra. */
const PUBLISHED = {
  'ot-text': {
    generator: () => coffee('ot-text/test/genOp.coffee'),
    source: 'ot-text/lib/text.js',
  },
  'ot-text-unicode': {
    generator: () => require(TEXT_GENERATOR),
    source: 'ot-text-unicode/dist/type.js',
  },
  'ot-text-tp2': {
    generator: () => coffee('ot-text-tp2/test/genOp.coffee'),
    source: 'ot-text-tp2/lib/text-tp2.js',
  },
  'ot-json0': {
    generator: () => coffee('ot-json0/test/json0-generator.coffee'),
    source: 'ot-json0/lib/json0.js',
  },
  'ot-json1': {
    generator: () => require('ot-json1/test/genOp.js'),
    source: 'ot-json1/dist/json1.release.js',
  },
  'rich-text': { generator: richTextGenerator, source: 'quill-delta/dist/Delta.js' },
}

/** A package's type and generator, which draws from `fuzzer`. One process can use only one fuzzer. */
function published(name, fuzzer) {
  alias(fuzzer)
  const generate = PUBLISHED[name].generator(fuzzer)
  const { type } = require(name)
  // As in its own test: conflicts are resolved, since ot-fuzzer takes them for failures.
  return { type: type.typeAllowingConflictsPred?.(() => true) ?? type, generate }
}

module.exports = { PUBLISHED, published }
