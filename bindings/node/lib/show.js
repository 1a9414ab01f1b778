'use strict'
// Values on one line, with all that equality can tell apart. It is much quicker than `inspect`,
// which matters since the shrinker shows thousands.

const [DEEPEST, MOST_PARTS] = [150, 100_000]
const NAME = /^[a-z_$][\w$]*$/i

let parts = 0

/** @param {any} value @param {object[]} within @returns {string} */
function showAt(value, within) {
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value === 'function') return `[function ${value.name}]`
  if (typeof value !== 'object' || value === null)
    return Object.is(value, -0) ? '-0' : String(value)
  if (within.includes(value)) return '[circular]'
  if (within.length > DEEPEST || ++parts > MOST_PARTS) return '…'
  within.push(value)
  const text = Array.isArray(value) ? `[${members(value, within)}]` : instance(value, within)
  within.pop()
  return text
}

/** Each own property, with its name unless it is the next item of a list. @param {any} value @param {object[]} within */
function members(value, within) {
  const names = Object.keys(value)
  const list = Array.isArray(value)
  let text = ''
  for (let i = 0; i < names.length; i++) {
    const name = names[i]
    if (i > 0) text += ', '
    if (!list || name !== String(i)) text += `${NAME.test(name) ? name : JSON.stringify(name)}: `
    text += showAt(/** @type {any} */ (value)[name], within)
  }
  const holes = list ? value.length - names.length : 0
  return holes > 0 ? `${text} <${holes} empty>` : text
}

/** @param {any} value @param {object[]} within */
function instance(value, within) {
  const prototype = Object.getPrototypeOf(value)
  if (prototype === Object.prototype) return `{${members(value, within)}}`
  const kind = prototype?.constructor?.name ?? '[no prototype]'
  if (value instanceof ArrayBuffer) return `${kind} [${new Uint8Array(value).join(', ')}]`
  if (value instanceof DataView) {
    const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    return `${kind} [${bytes.join(', ')}]`
  }
  if (value instanceof Map || value instanceof Set || ArrayBuffer.isView(value)) {
    return `${kind} ${showAt(Array.from(/** @type {Iterable<unknown>} */ (value)), within)}`
  }
  if (value instanceof Date) return `${kind} ${value.toJSON()}`
  return value instanceof RegExp ? String(value) : `${kind} {${members(value, within)}}`
}

/** @param {unknown} value */
function show(value) {
  parts = 0
  try {
    return showAt(value, [])
  } catch {
    return '[cannot be shown]'
  }
}

/** Keeps a name or a message from acting on the terminal. @param {string} text */
const printable = (text) =>
  text.replace(
    /[^\x20-\x7e\xa0-\u2027\u202f-\u2065\u206a-\uffff]/g,
    (c) => `\\u{${c.charCodeAt(0).toString(16)}}`,
  )

module.exports = { printable, show }
