'use strict'
// One call of `fuzzer`: the saved cases, then the search, then the summary or the error.

const fs = require('node:fs')
const path = require('node:path')
const { addon } = require('./addon')
const { Machine } = require('./machine')
const { hash } = require('./random')
const { printable } = require('./show')
const { equal, hidesFields } = require('./values')

/** @typedef {import('./settings').Settings} Settings */
/**
 * @typedef {object} Conclusion
 * @property {{ law: string, detail: string, steps: unknown[], resolved: unknown[], deterministic: boolean, case_file: string | null } | null} finding
 * @property {string} report
 * @property {number} edits
 * @property {number} transforms
 * @property {Record<string, number>} cases
 * @property {string[]} checked
 * @property {string[]} unchecked
 * @property {string[]} notes
 */

const PROBES = 3
const STACK_FRAMES = 6
const STILL_FAILS = 'This case was saved by an earlier run, and tried first. It still fails.'
const STRICTER = 'If this type must refuse none, pass { isConflict: () => false }'
const HIDDEN =
  'snapshots have private fields, which were not compared; give the type a `serialize` that shows them'
const TAPED = `The generator has randomness or state that does not come from opfuzz, so its edits were kept as
they were made. With opfuzz's randomInt, randomReal and randomWord, they would shrink further.`

/**
 * Makes a few edits, twice each. Drops the guesses that they disprove, and returns whether the
 * generator repeats itself.
 * @param {Machine} machine @param {string[]} notes Gets what the summary must say of the snapshots.
 */
function probe(machine, notes) {
  const { settings } = machine
  let [repeats, textual, numeric] = [true, true, false]
  try {
    let doc = machine.create()
    textual = typeof doc === 'string'
    for (let i = 0; i < PROBES; i++) {
      const edit = () => machine.edit(machine.copyDoc(doc), 1, String.fromCharCode(i), i)
      const [[op, after], again] = [edit(), edit()]
      repeats &&= equal(op, again[0])
      textual &&= typeof after === 'string'
      numeric ||= takesNumbers(machine, op)
      doc = after
    }
    if (hidesFields(machine.dataOf(doc))) notes.push(HIDDEN)
  } catch {
    // The search meets the same exception, and can explain it.
  }
  if (machine.misuse) throw machine.misuse
  if (settings.guessesText && !textual) settings.text = undefined
  if (!numeric) settings.moveCursor = undefined
  return repeats
}

/** Whether the type's cursors are plain numbers. @param {Machine} machine @param {unknown} op */
function takesNumbers(machine, op) {
  const { type, text, moveCursor } = machine.settings
  try {
    if (!text || !moveCursor) return false
    return Number.isInteger(machine.settled(type[moveCursor](0, op, false), `type.${moveCursor}`))
  } catch {
    return false
  }
}

/** @param {Machine} machine @param {[string, string]} [saved] A target and a case file. @returns {Conclusion} */
function ask(machine, saved) {
  const { type, cursorUnit, targets, without, seed, iterations, artifacts } = machine.settings
  const { requests, callbacks } = machine.connect()
  const settings = JSON.stringify({
    requests,
    traits: {
      tp2: Boolean(type.tp2),
      codePoints: cursorUnit === 'codePoint',
      guessesText: machine.settings.guessesText,
      taped: Boolean(machine.tape),
    },
    targets,
    with: machine.settings.with,
    without,
    seed: hash(seed) >>> 0,
    iterations,
    artifacts,
    saved,
  })
  try {
    const conclusion = JSON.parse(addon().run(callbacks, settings))
    if (!machine.misuse) return conclusion
  } catch (error) {
    if (!machine.misuse) throw error
  }
  throw machine.misuse
}

/** Each saved case, with its target. @param {Settings} settings @returns {[string, string][]} */
function savedCases({ artifacts, targets }) {
  if (artifacts === undefined || !fs.existsSync(artifacts)) return []
  return targets.flatMap((target) => {
    const folder = path.join(artifacts, target)
    const names = fs.existsSync(folder) ? fs.readdirSync(folder).sort() : []
    return names
      .filter((name) => name.endsWith('.json') && !name.startsWith('.'))
      .map((name) => /** @type {[string, string]} */ ([target, path.join(folder, name)]))
  })
}

/** The frames of an exception's stack that are the subject's own. @param {any} thrown */
function ownFrames(thrown) {
  try {
    const frames = String(thrown.stack)
      .split('\n')
      .filter((line) => /^\s+at /.test(line))
    const ours = frames.findIndex((frame) => frame.includes(__dirname))
    return frames.slice(0, ours < 0 ? STACK_FRAMES : Math.min(ours, STACK_FRAMES)).map(printable)
  } catch {
    return []
  }
}

/** @param {Machine} machine @param {Conclusion} conclusion @param {string[]} remarks */
function violation({ thrown, settings }, { finding, report }, remarks) {
  // The last case to be run is the one that is reported.
  const threw = thrown && finding?.detail.includes(thrown.description.split('\n')[0])
  const frames = threw ? ownFrames(thrown.value) : []
  const lines = [report.trimEnd(), ...remarks]
  if (frames.length > 0) lines.push('', 'thrown', ...frames)
  return Object.assign(new Error(lines.join('\n'), threw ? { cause: thrown.value } : undefined), {
    law: finding?.law,
    steps: finding?.steps,
    seed: settings.seed,
    caseFile: finding?.case_file ?? undefined,
  })
}

/** @param {Machine} machine */
function startTape(machine) {
  const { Tape } = require('./tape')
  machine.tape = new Tape(machine)
}

/** Runs the saved cases, and adds what to say of those that pass to `notes`. @param {Machine} machine @param {string[]} notes */
function replay(machine, notes) {
  const saved = savedCases(machine.settings)
  const count = saved.length === 1 ? '1 saved case was' : `${saved.length} saved cases were`
  if (saved.length > 0) notes.push(`${count} tried first, and passed`)
  for (const entry of saved) {
    machine.tape = require('./tape').Tape.load(machine, entry[1])
    const conclusion = ask(machine, entry)
    if (conclusion.finding) return violation(machine, conclusion, ['', STILL_FAILS])
    notes.push(...conclusion.notes)
  }
  machine.tape = undefined
}

/** @param {Settings} settings @param {Conclusion} conclusion @param {string[]} notes */
function summary(
  { name, seed, iterations },
  { edits, transforms, cases, checked, unchecked },
  notes,
) {
  const grouped = (/** @type {number} */ count) => String(count).replace(/\B(?=(\d{3})+$)/g, ',')
  const lines = [
    `opfuzz: no violation in ${name} after ${grouped(iterations)} iterations, seed ${seed}`,
    `  ${grouped(edits)} edits, ${grouped(transforms)} transforms; cases: ` +
      Object.entries(cases)
        .map(([target, count]) => `${target} ${grouped(count)}`)
        .join(', '),
    `  checked: ${checked.join(' ')}`,
    `  not checked: ${unchecked.join(' ')}`,
    ...notes.map((note) => `  note: ${note}`),
  ]
  return lines.map(printable).join('\n')
}

/** Returns the error to throw, if a law is broken. @param {Settings} settings */
function run(settings) {
  // As ot-fuzzer does. Without it, some types log every call.
  if (typeof settings.type.setDebug === 'function')
    settings.type.setDebug(Boolean(process.env.DEBUG))
  const machine = new Machine(settings)
  /** @type {string[]} */
  const notes = []
  const repeats = probe(machine, notes)
  const recurrence = replay(machine, notes)
  if (recurrence) return recurrence

  if (!repeats) startTape(machine)
  let conclusion = ask(machine)
  if (conclusion.finding?.deterministic === false && !machine.tape) {
    // The generator may be only now and then unrepeatable.
    const first = conclusion
    startTape(machine)
    conclusion = ask(machine)
    if (!conclusion.finding) return violation(machine, first, [])
    const superseded = first.finding?.case_file
    if (superseded && superseded !== conclusion.finding.case_file)
      fs.rmSync(superseded, { force: true })
  }
  if (!conclusion.finding) {
    if (machine.conflicts > 0) notes.push(`conflicts refused: ${machine.conflicts}. ${STRICTER}`)
    if (!settings.quiet)
      console.error(summary(settings, conclusion, [...notes, ...conclusion.notes]))
    return
  }
  const remarks = [`seed    ${printable(settings.seed)}`]
  const file = conclusion.finding.case_file
  if (machine.tape && conclusion.finding.deterministic) remarks.push('', TAPED)
  if (machine.tape && file && !machine.tape.save(file)) {
    remarks.push('They could not be written as JSON, so the saved case will not replay them.')
  }
  return violation(machine, conclusion, remarks)
}

module.exports = { run }
