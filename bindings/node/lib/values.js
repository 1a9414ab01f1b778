'use strict'
// Copies, compares, measures and shows whatever a type uses for documents and operations.

/** Deeper than this, a value may be cyclic, and takes a slower path. */
const DEEP = 150
const TOO_DEEP = Symbol('too deep')
const { getPrototypeOf, hasOwn, is, keys } = Object

/** @param {unknown} value @returns {value is Record<string, any>} */
const isObject = (value) => typeof value === 'object' && value !== null

/** @param {any} value @param {number} depth @param {Map<object, any>} [seen] @returns {any} */
function copyAt(value, depth, seen) {
  if (seen?.has(value)) return seen.get(value)
  if (!seen && ++depth > DEEP) throw TOO_DEEP
  if (Array.isArray(value)) {
    const items = value.slice()
    seen?.set(value, items)
    for (let i = 0; i < items.length; i++) {
      if (isObject(items[i])) items[i] = copyAt(items[i], depth, seen)
    }
    return items
  }
  const fields = getPrototypeOf(value) === Object.prototype ? { ...value } : shell(value)
  if (fields === value) return value
  seen?.set(value, fields)
  for (const key in fields) {
    const field = fields[key]
    if (isObject(field) && hasOwn(fields, key)) fields[key] = copyAt(field, depth, seen)
  }
  if (fields instanceof Map || fields instanceof Set) {
    const inner = (/** @type {unknown} */ item) =>
      isObject(item) ? copyAt(item, depth, seen) : item
    for (const [key, item] of value.entries()) {
      if (fields instanceof Map) fields.set(key, inner(item))
      else fields.add(inner(item))
    }
  }
  return fields
}

/** A shallow copy of an instance, or itself if it has nothing that can be seen. @param {any} value */
function shell(value) {
  const prototype = getPrototypeOf(value)
  if (value instanceof Date) return new Date(value)
  if (ArrayBuffer.isView(value) && !(value instanceof DataView)) {
    return getPrototypeOf(Int8Array).prototype.slice.call(value)
  }
  if (value instanceof Map) return Object.setPrototypeOf(new Map(), prototype)
  if (value instanceof Set) return Object.setPrototypeOf(new Set(), prototype)
  if (isOpaque(value)) return value
  return Object.setPrototypeOf({ ...value }, prototype)
}

/** Whether it is an instance of a class whose state, if any, is all private. @param {unknown} value */
function isOpaque(value) {
  if (!isObject(value) || Array.isArray(value) || value instanceof Map || value instanceof Set) {
    return false
  }
  const prototype = getPrototypeOf(value)
  return prototype !== null && getPrototypeOf(prototype) !== null && keys(value).length === 0
}

/** A deep copy that keeps prototypes. @template T @param {T} value @returns {T} */
function copy(value) {
  if (!isObject(value)) return value
  try {
    return copyAt(value, 0)
  } catch (error) {
    if (error !== TOO_DEEP) throw error
    return copyAt(value, 0, new Map())
  }
}

/** @param {unknown} a @param {unknown} b */
const strictlyEqual = (a, b) => require('node:util').isDeepStrictEqual(a, b)

/** @param {any} a @param {any} b @param {number} depth @returns {boolean} */
function equalAt(a, b, depth) {
  if (!isObject(a) || !isObject(b) || a === b) return is(a, b)
  if (++depth > DEEP) throw TOO_DEEP
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false
    for (let i = 0; i < a.length; i++) {
      if (!is(a[i], b[i]) && !equalAt(a[i], b[i], depth)) return false
      if (a[i] === undefined && i in a !== i in b) return false
    }
    return true
  }
  const prototype = getPrototypeOf(a)
  if (prototype !== getPrototypeOf(b)) return false
  if (prototype !== Object.prototype && {}.toString.call(a) !== '[object Object]') {
    return strictlyEqual(a, b)
  }
  const names = keys(a)
  for (const key of names) if (!hasOwn(b, key) || !equalAt(a[key], b[key], depth)) return false
  return names.length === keys(b).length
}

/** As `assert.deepStrictEqual` judges, but quick on plain data. @param {unknown} a @param {unknown} b */
function equal(a, b) {
  try {
    return equalAt(a, b, 0)
  } catch (error) {
    if (error !== TOO_DEEP) throw error
    return strictlyEqual(a, b)
  }
}

/**
 * Calls `see` on a value and on all within it, and on each object only once.
 * @param {unknown} value @param {(part: unknown) => void} see
 */
function visit(value, see) {
  if (!isObject(value)) return see(value)
  /** @type {unknown[]} */
  const parts = [value]
  /** @type {Set<object> | undefined} */
  let seen
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index]
    if (isObject(part)) {
      // Most values are small trees, for which remembering would be most of the work.
      if (index > 256 && (seen ??= new Set()).size === seen.add(part).size) continue
      if (Array.isArray(part) || part instanceof Map || part instanceof Set) {
        for (const item of part) parts.push(item)
      } else if (!ArrayBuffer.isView(part)) for (const key of keys(part)) parts.push(part[key])
    }
    see(part)
  }
}

/** Roughly how many bytes a value takes. @param {unknown} value */
function size(value) {
  if (typeof value === 'string') return value.length
  let bytes = 0
  visit(value, (part) => {
    bytes += 16
    if (typeof part === 'string') bytes += part.length
    else if (ArrayBuffer.isView(part)) bytes += part.byteLength
  })
  return bytes
}

/** All the strings within a value, end to end. @param {unknown} value */
function strings(value) {
  let text = ''
  visit(value, (part) => {
    if (typeof part === 'string') text += part
  })
  return text
}

/**
 * Data as it would come back from a file or a socket. Fields that are `undefined` stay, since
 * losing them does no harm.
 * @param {unknown} data
 */
function transmitted(data) {
  let plain = true
  visit(data, (part) => {
    if (isObject(part))
      plain &&= Array.isArray(part) || !getPrototypeOf(getPrototypeOf(part) ?? Object.prototype)
    else if (typeof part === 'number') plain &&= Number.isFinite(part)
    else plain &&= part == null || typeof part === 'string' || typeof part === 'boolean'
  })
  return plain ? copy(data) : JSON.parse(JSON.stringify(data))
}

/**
 * A value on one line, with all that `equal` can tell apart.
 * @param {any} value @param {object[]} [within] @returns {string}
 */
function show(value, within) {
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value === 'function') return `[function ${value.name}]`
  if (!isObject(value)) return is(value, -0) ? '-0' : String(value)
  if ((within ??= []).includes(value)) return '[circular]'
  if (within.length > DEEP) return '…'
  within.push(value)
  let text = ''
  if (Array.isArray(value)) {
    for (let i = 0; i < value.length; i++) {
      text += (i > 0 ? ', ' : '') + (i in value ? show(value[i], within) : '<empty>')
    }
    text = `[${text}]`
  } else {
    const prototype = getPrototypeOf(value)
    if (prototype !== Object.prototype)
      text = `${prototype?.constructor?.name ?? '[no prototype]'} `
    if (value instanceof Map || value instanceof Set || ArrayBuffer.isView(value)) {
      text += show(Array.from(/** @type {Iterable<unknown>} */ (value)), within)
    } else if (value instanceof Date || value instanceof RegExp) {
      text += show(value instanceof Date ? value.toJSON() : String(value))
    } else {
      let fields = ''
      for (const key of keys(value)) {
        const name = /^[a-z_$][\w$]*$/i.test(key) ? key : JSON.stringify(key)
        fields += `${fields && ', '}${name}: ${show(value[key], within)}`
      }
      text += `{${fields}}`
    }
  }
  within.pop()
  return text
}

module.exports = { copy, equal, isObject, isOpaque, show, size, strings, transmitted }
