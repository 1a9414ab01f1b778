'use strict'
// The random helpers. Inside a generator they answer from the case, and elsewhere from the seed.
//
// An edit's draws are a style and some picks. In style 0, the picks are the answers themselves:
// that is the form that shrinks. In any other, they seed a stream, which the style bends. Saved
// cases depend on all of this, so no answer may ever change.

/** Shortest first. Two are empty, and some begin others, as in real text. */
const WORDS = `a b c I O x up we go of it is my Ox an and ant fox Jay the The the the elk owl vex
ivy sky zip Gum dry red rye hum jug kiwi moth Wren lynx quiz fern moss dusk calm Puff bolt wasp
yawn gulf echo trout Birch heron glyph waltz quick brook vixen Thorn cedar plume the and and ants
marsh fjord nymph crisp Dwarf bumpy otter knoll badger Willow sphinx meadow jackal quartz zephyr
pebble and a in to thistle Juniper buzzard lantern bramble kestrel hedgehog Marigold foxglove
dragonfly chaffinch Kingfisher woodpecker nightingale hummingbirds`.split(/\s+/)
WORDS.splice(40, 0, '', '')

/** How many draws of an edit a style bends, by its top four bits. */
const REACH = [0, 0, 0, 0, 0, 0, 0, 0, 8, 16, 32, 64, 128, 256, 512, 1024]
/** After how many it gives the plainest answers, which makes short operations. */
const LENGTH = [0, 2, 4, 6, 10]
const NARROWING = [2, 4, 16, 256]
/** By a style's low four bits: 0 and 1 bend all draws one way, and the rest up to here each kind. */
const ECHOES = 10
const PICKS = 0x10000
/** The first picks stand for these fractions, of which one nearly always serves. */
const COARSE = [0, 0xffff, 0x8000, 0x4000, 0xc000, 0x2000]
/** After the last pick, this many answers are the plainest. Then noise ends any loop. */
const PLAIN_TAIL = 12
const [REAL, WORD, LARGE] = [0, -1, 17]

/** @param {number} x */
function mix(x) {
  x = Math.imul(x ^ (x >>> 16), 0x21f0aaad)
  x = Math.imul(x ^ (x >>> 15), 0x735a2d97)
  return x ^ (x >>> 15)
}

/** @param {string} text */
function hash(text, start = 1) {
  for (let i = 0; i < text.length; i++) start = mix(start + text.charCodeAt(i) + 1)
  return start
}

/** Exchanges the first picks and the fractions that they stand for. @param {number} pick */
function coarse(pick) {
  if (pick < COARSE.length) return COARSE[pick]
  const index = pick % 0x2000 === 0 || pick === 0xffff ? COARSE.indexOf(pick) : -1
  return index < 0 ? pick : index
}

class Source {
  state = 0
  counter = 0
  seeded = false
  inGenerator = false
  style = 0
  reach = 0
  /** The first draw that is neither a pick nor from the stream. */
  tail = 0
  picks = ''
  /** Tells this edit's fractions from those of the case's other edits. */
  serial = 0
  /** How many draws this edit has made. */
  count = 0
  /** How many of them lead up to the last that was not the plainest. */
  significant = 0
  /** Picks that give the same answers in style 0, as far as they fit. */
  answers = new Uint16Array(1 << 14)
  outside = [0, 0]

  /** A fraction from the stream. */
  next() {
    this.counter = (this.counter + 0x9e3779b9) | 0
    return (mix(mix(this.counter) ^ this.state) >>> 0) / 0x100000000
  }

  /** @param {number} style @param {string} picks @param {number} serial */
  enter(style, picks, serial) {
    this.outside[0] = this.state
    this.outside[1] = this.counter
    this.inGenerator = true
    this.style = style
    this.reach = REACH[style >> 12]
    this.tail = style === 0 ? picks.length : LENGTH[style >> 12] || 1 << 29
    this.picks = picks
    this.serial = serial
    this.count = this.significant = 0
    this.state = style === 0 ? 0 : hash(picks, style)
    this.counter = mix(this.state)
  }

  leave() {
    this.inGenerator = false
    this.state = this.outside[0]
    this.counter = this.outside[1]
  }

  /** The last edit's draws in style 0. */
  resolved() {
    const answers = this.answers.subarray(0, Math.max(this.significant, this.count - PLAIN_TAIL))
    return /** @type {string} */ (Reflect.apply(String.fromCharCode, null, answers))
  }

  /**
   * A fraction, bent by the style. Draws with the same `kind` are bent alike: the bound of a
   * `randomInt` is the best sign there is of which decision it makes.
   * @param {number} kind @param {number} count How many answers there are.
   */
  bent(kind, count) {
    const fraction = this.next()
    if (this.count >= this.reach) return fraction
    const family = this.style & 15
    if (family >= ECHOES) {
      // Edits in one such style are variations on a theme, and so tend to touch the same place.
      const strays = this.next() < (family & 1 ? 0.125 : 0.3)
      return strays ? fraction : (mix(this.style * 1024 + this.count) >>> 0) / 0x100000000
    }
    const whole = family < 2
    const dice = mix(this.style * 64 + (whole ? 0 : kind))
    if (dice & 8 && this.next() < 0.125) return fraction
    const narrow = fraction / NARROWING[(dice >> 4) & 3]
    const favourite = dice & 64 ? 0 : (dice >>> 8) % count
    switch (whole ? this.style & 1 : dice & 7) {
      case 0:
        return narrow
      case 1:
        return 1 - 1 / PICKS - narrow * (1 - 1 / PICKS)
      case 2:
      case 3:
        return (favourite + fraction) / count
      case 4: // Anything but the favourite.
        return ((favourite + 1 + fraction * (count - 1)) % count) / count
      default:
        return fraction
    }
  }

  /** A whole number below `bound`, which is from 0 to 65,536. @param {number} bound @param {number} kind */
  below(bound, kind) {
    const last = Math.max(Math.ceil(bound) - 1, 0)
    const index = this.count
    let answer
    if (index >= this.tail + PLAIN_TAIL) answer = Math.floor(this.next() * bound)
    else if (index >= this.tail) answer = 0
    else if (this.style === 0) answer = this.picks.charCodeAt(index)
    else answer = Math.floor(this.bent(kind, last + 1) * bound)
    if (answer > last) answer = last
    this.answers[this.count++] = answer
    if (answer !== 0) this.significant = this.count
    return answer
  }

  /** @param {boolean} bend False if it stands for a large whole number. */
  real(bend) {
    const index = this.count
    // A high fraction is the plainest: it ends `while (randomReal() < chance)`.
    const plainest = bend ? PICKS - 1 : 0
    let step
    if (index >= this.tail + PLAIN_TAIL) step = Math.floor(this.next() * PICKS)
    else if (index >= this.tail) step = plainest
    else if (this.style === 0) step = coarse(this.picks.charCodeAt(index))
    else step = Math.floor((bend ? this.bent(REAL, 8) : this.next()) * PICKS)
    this.answers[this.count++] = coarse(step)
    if (step !== plainest) this.significant = this.count
    // The low bits differ for each draw of a case, as a generator that makes ids expects.
    const low = mix(mix(this.serial * PICKS + index) + step) >>> 0
    return (step + low / 0x100000000) / PICKS
  }

  /** A fraction for a caller that is not a generator in a run. */
  free() {
    if (!this.seeded) {
      this.seeded = true
      this.state = hash(process.env.SEED ?? '1')
    }
    return this.next()
  }
}

// A project can have two copies of this package, one of them under an alias.
const shared = /** @type {Record<symbol, Source>} */ (/** @type {unknown} */ (globalThis))
const SOURCE = Symbol.for('opfuzz.source.1')
if (!shared[SOURCE]) Object.defineProperty(shared, SOURCE, { value: new Source() })
const source = shared[SOURCE]

const randomReal = () => (source.inGenerator ? source.real(true) : source.free())

/** @param {number} bound */
function randomInt(bound) {
  if (!source.inGenerator) return Math.floor(source.free() * bound)
  if (bound >= 0 && bound <= PICKS) return source.below(bound, Math.min(Math.ceil(bound), LARGE))
  return Math.floor(source.real(false) * bound)
}

const randomWord = () =>
  WORDS[source.inGenerator ? source.below(WORDS.length, WORD) : randomInt(WORDS.length)]

/**
 * Calls `action`, during which a generator's `Math.random` is `randomReal`.
 * @template T @param {() => T} action
 */
function withMathRandom(action) {
  const original = Math.random
  Reflect.set(Math, 'random', () => (source.inGenerator ? source.real(true) : original()))
  try {
    return action()
  } finally {
    Reflect.set(Math, 'random', original)
  }
}

module.exports = { source, hash, randomReal, randomInt, randomWord, withMathRandom }
