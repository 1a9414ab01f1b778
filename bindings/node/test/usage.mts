// Never run: the type checker must accept this, and refuse the lines that are marked.

import fuzzer, { randomInt, randomWord, type Violation } from '../lib/index.js'

const counter: fuzzer.Type<number, number> = {
  name: randomWord(),
  create: () => 0,
  apply: (count, add) => count + add,
  transform: (add) => add,
}

try {
  fuzzer(counter, (count) => [1, count + 1], randomInt(10), { without: ['ot.arguments'] })
} catch (error) {
  console.log((error as Violation).law.length, (error as Violation).steps.length)
}

// @ts-expect-error A generator returns a pair.
fuzzer(counter, (count) => count)
// @ts-expect-error A type has `transform`.
fuzzer({ create: counter.create, apply: counter.apply }, (count) => [1, count + 1])
// @ts-expect-error There is no such option.
fuzzer(counter, (count) => [1, count + 1], 10, { laws: [] })
