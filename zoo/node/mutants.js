'use strict'
// Faults that nobody chose: one small change to the source of a published package, made as it loads.

const fs = require('node:fs')
const Module = require('node:module')
const { PUBLISHED } = require('./published')

const CHANGES = [
  [' <= ', ' < '],
  [' < ', ' <= '],
  [' >= ', ' > '],
  [' > ', ' >= '],
  [' === ', ' !== '],
  [' !== ', ' === '],
  [' && ', ' || '],
  [' || ', ' && '],
  [' += ', ' = '],
  [' - ', ' + '],
  [' + 1', ''],
  [' - 1', ''],
  ['++;', '--;'],
  ['clone(', '('],
]
const NOT_LOGIC = /^\s*(\/\/|\/?\*)|\b(for|throw|log|assert|__\w+)\b/

function sourceOf(name) {
  const file = require.resolve(PUBLISHED[name].source)
  return { file, lines: fs.readFileSync(file, 'utf8').split('\n') }
}

/** `count` evenly spaced mutants of a package, each named PACKAGE:LINE:CHANGE. */
function mutantsOf(name, count) {
  const all = sourceOf(name).lines.flatMap((line, index) =>
    CHANGES.flatMap(([from], change) =>
      line.split('//')[0].includes(from) && !NOT_LOGIC.test(line)
        ? [`${name}:${index + 1}:${change}`]
        : [],
    ),
  )
  const share = Math.min(count / all.length, 1)
  return all.filter((_, index) => Math.floor((index + 1) * share) > Math.floor(index * share))
}

/** Makes the next load of a package give this mutant. Returns the package's name. */
function plant(mutant) {
  const [name, line, change] = mutant.split(':')
  const { file, lines } = sourceOf(name)
  lines[line - 1] = lines[line - 1].replace(...CHANGES[change])
  const { _compile: compile } = Module.prototype
  Module.prototype._compile = function (source, path, ...rest) {
    return compile.call(this, path === file ? lines.join('\n') : source, path, ...rest)
  }
  return name
}

module.exports = { mutantsOf, plant }
