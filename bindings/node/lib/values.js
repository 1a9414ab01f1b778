'use strict'
// Copies, compares and measures whatever a type uses for documents and operations.

/** A value that is deeper, or has more parts, may be cyclic or shared, and takes a slower path. */
const [DEEP, MANY] = [150, 50_000]
const TANGLED = Symbol('tangled')
const { getPrototypeOf, hasOwn, is, keys } = Object

/** How many more parts the present copy or comparison may take in. */
let allowance = 0

/** @param {unknown} value @returns {value is Record<string, any>} */
const isObject = (value) => typeof value === 'object' && value !== null

/** @param {unknown} value */
const isBuiltIn = (value) => ({}).toString.call(value) !== '[object Object]'

/** @type {WeakMap<object, boolean>} */
const privateByPrototype = new WeakMap()

/** Whether instances have private fields, which only their class can copy. @param {any} prototype @returns {boolean} */
function hasPrivateFields(prototype) {
  if (prototype === null) return false
  const has =
    privateByPrototype.get(prototype) ??
    (/\bthis\.#/.test(String(prototype.constructor)) || hasPrivateFields(getPrototypeOf(prototype)))
  privateByPrototype.set(prototype, has)
  return has
}

/** A shallow copy of an instance, or itself if it cannot be copied. @param {any} value */
function shell(value) {
  const prototype = getPrototypeOf(value)
  if (hasPrivateFields(prototype)) return value
  if (!isBuiltIn(value)) return Object.setPrototypeOf({ ...value }, prototype)
  if (value instanceof Date) return new Date(value)
  if (value instanceof ArrayBuffer) return value.slice(0)
  if (value instanceof DataView) {
    return new DataView(value.buffer.slice(0), value.byteOffset, value.byteLength)
  }
  if (ArrayBuffer.isView(value)) return getPrototypeOf(Int8Array).prototype.slice.call(value)
  const collection = value instanceof Map ? new Map() : value instanceof Set ? new Set() : undefined
  return collection ? Object.setPrototypeOf(Object.assign(collection, value), prototype) : value
}

/** @param {any} value @param {number} depth @param {Map<object, any>} [seen] @returns {any} */
function copyAt(value, depth, seen) {
  if (seen ? seen.has(value) : ++depth > DEEP || --allowance < 0) {
    if (seen) return seen.get(value)
    throw TANGLED
  }
  if (Array.isArray(value)) {
    const items = value.slice()
    // Once optimised, `slice` makes its list in this realm.
    if (!(value instanceof Array)) Object.setPrototypeOf(items, getPrototypeOf(value))
    seen?.set(value, items)
    for (let i = 0; i < items.length; i++) {
      if (isObject(items[i])) items[i] = copyAt(items[i], depth, seen)
    }
    return items
  }
  const plain = getPrototypeOf(value) === Object.prototype
  const fields = plain ? { ...value } : shell(value)
  if (fields === value || (!plain && ArrayBuffer.isView(fields))) return fields
  seen?.set(value, fields)
  for (const key in fields) {
    const field = fields[key]
    if (isObject(field) && hasOwn(fields, key)) fields[key] = copyAt(field, depth, seen)
  }
  if (!plain && (fields instanceof Map || fields instanceof Set)) {
    for (const [key, item] of value.entries()) {
      const copied = isObject(item) ? copyAt(item, depth, seen) : item
      if (fields instanceof Map) fields.set(key, copied)
      else fields.add(copied)
    }
  }
  return fields
}

/** A deep copy that keeps prototypes. @template T @param {T} value @returns {T} */
function copy(value) {
  if (!isObject(value)) return value
  try {
    allowance = MANY
    return copyAt(value, 0)
  } catch (error) {
    if (error !== TANGLED) throw error
    return copyAt(value, 0, new Map())
  }
}

/** Whether both prototypes are those of plain lists, or of plain objects. @param {any[]} prototypes */
const differOnlyInRealm = (...prototypes) =>
  prototypes.every(Array.isArray) ||
  prototypes.every((own) => own?.constructor?.name === 'Object' && !getPrototypeOf(own))

/** @param {any} a @param {any} b @param {number} depth @param {Map<object, Set<object>>} [seen] @returns {boolean} */
function equalAt(a, b, depth, seen) {
  if (a === b || !isObject(a) || !isObject(b)) return is(a, b)
  if (seen) {
    const partners = seen.get(a) ?? new Set()
    if (partners.has(b)) return true
    seen.set(a, partners.add(b))
  } else if (++depth > DEEP || --allowance < 0) throw TANGLED
  const prototype = getPrototypeOf(a)
  if (prototype !== getPrototypeOf(b) && !differOnlyInRealm(prototype, getPrototypeOf(b)))
    return false
  if (Array.isArray(a)) {
    if (a.length !== b.length) return false
    for (let i = 0; i < a.length; i++) if (!equalAt(a[i], b[i], depth, seen)) return false
    // Holes and stray properties, such as a faulty `list[-1] = item` leaves, are judged below.
    if (Object.values(a).length === a.length && Object.values(b).length === a.length) return true
  } else if (prototype !== Object.prototype && isBuiltIn(a)) {
    return require('node:util').isDeepStrictEqual(a, b)
  }
  const names = keys(a)
  for (let i = 0; i < names.length; i++) {
    const key = /** @type {keyof typeof a} */ (names[i])
    if (!hasOwn(b, key) || !equalAt(a[key], b[key], depth, seen)) return false
  }
  return names.length === keys(b).length
}

/** As `assert.deepStrictEqual` judges, but quick on plain data. @param {unknown} a @param {unknown} b */
function equal(a, b) {
  try {
    allowance = MANY
    return equalAt(a, b, 0)
  } catch (error) {
    if (error !== TANGLED) throw error
    return equalAt(a, b, 0, new Map())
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

/** Whether a value has parts with private fields, which `equal` cannot see. @param {unknown} value */
function hidesFields(value) {
  let hides = false
  visit(value, (part) => (hides ||= isObject(part) && hasPrivateFields(getPrototypeOf(part))))
  return hides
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

module.exports = { copy, equal, hidesFields, isObject, size, strings, transmitted }
