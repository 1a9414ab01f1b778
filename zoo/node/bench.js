'use strict'
// opfuzz beside ot-fuzzer: node bench.js specimens|mutants|throughput|memory [PATTERN]

const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { mutantsOf } = require('./mutants')
const { PUBLISHED } = require('./published')
const { FAULTY } = require('./specimens')

const TOOLS = ['ot-fuzzer', 'opfuzz']
const MUTANTS_OF_EACH = Number(process.env.MUTANTS ?? 12)
/** Some mutants loop for ever, or allocate without end. */
const CPU_SECONDS = { 'ot-text': 2, 'ot-text-unicode': 3, 'ot-text-tp2': 2, 'rich-text': 20 }

const [mode, pattern = ''] = process.argv.slice(2)
const chosen = (names) => names.filter((name) => new RegExp(pattern).test(name))
const packages = () => chosen(Object.keys(PUBLISHED))

function trial(job) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'opfuzz-bench-'))
  const mutated = job.subject.includes(':') && job.subject.split(':')[0]
  const seconds = mutated ? String(CPU_SECONDS[mutated] ?? 10) : 'unlimited'
  const node = [process.execPath, path.join(__dirname, 'trial.js'), JSON.stringify(job)]
  const limited = ['-c', 'ulimit -c 0 && ulimit -t "$0" && exec "$@"', seconds, ...node]
  const { output } = spawnSync('sh', limited, {
    cwd,
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  })
  fs.rmSync(cwd, { recursive: true })
  return output[3].length > 0 ? JSON.parse(output[3]) : { died: true }
}

const row = (name, ...cells) =>
  console.log(name.padEnd(32), ...cells.map((cell) => String(cell).padStart(12)))
const geometricMean = (numbers) =>
  Math.exp(numbers.reduce((sum, n) => sum + Math.log(n), 0) / numbers.length)

function failures(subjects) {
  row('CPU ms to the exception', ...TOOLS, 'steps')
  const results = subjects.map((subject) => {
    const theirs = trial({ tool: 'ot-fuzzer', subject, task: 'failure' })
    const pair = [
      theirs,
      theirs.died ? theirs : trial({ tool: 'opfuzz', subject, task: 'failure' }),
    ]
    const cell = ({ found, died, loading, running }) =>
      found ? (loading + running).toFixed(1) : died ? 'died' : '-'
    row(subject, ...pair.map(cell), pair[1].steps ?? '', pair[1].law ?? '')
    return pair
  })
  const count = (theirs, ours) =>
    results.filter(([a, b]) => a.found === theirs && b.found === ours).length
  console.log(
    `\nof ${results.length}: both find ${count(true, true)}, only opfuzz ${count(false, true)}, only ot-fuzzer ${count(true, false)}`,
  )
  const both = results.filter((pair) => pair.every(({ found }) => found))
  for (const [name, time] of [
    ['mean, require to failure', ({ loading, searching }) => loading + searching],
    ['mean, require to exception', ({ loading, running }) => loading + running],
    ['mean, call to failure', ({ searching }) => searching],
    ['mean, call to exception', ({ running }) => running],
  ]) {
    const [theirs, ours] = TOOLS.map((_, tool) =>
      geometricMean(both.map((pair) => time(pair[tool]))),
    )
    row(name, theirs.toFixed(1), ours.toFixed(1), `× ${(ours / theirs).toFixed(2)}`)
  }
}

const MODES = {
  specimens: () => failures(chosen(Object.keys(FAULTY))),
  mutants: () =>
    failures(chosen(Object.keys(PUBLISHED).flatMap((name) => mutantsOf(name, MUTANTS_OF_EACH)))),

  throughput() {
    row('', 'transforms', 'a CPU second', 'default call', 'CPU ms')
    row('', ...TOOLS, ...TOOLS)
    for (const subject of packages()) {
      const iterations = subject.startsWith('ot-text') ? 10_000 : 1000
      const rates = TOOLS.map(
        (tool) => trial({ tool, subject, task: 'throughput', iterations }).perSecond,
      )
      const costs = TOOLS.map((tool) => trial({ tool, subject, task: 'cost' }).milliseconds)
      row(subject, ...[...rates, ...costs].map((figure) => Math.round(figure).toLocaleString('en')))
    }
  },

  memory() {
    const job = { tool: 'opfuzz', subject: pattern || 'ot-text', task: 'memory', iterations: 1e6 }
    console.log('peak MB after each million edits:', ...trial(job).megabytes)
  },
}

if (!Object.hasOwn(MODES, mode)) {
  console.error(`usage: node bench.js ${Object.keys(MODES).join('|')} [PATTERN]`)
  process.exit(2)
}
MODES[mode]()
