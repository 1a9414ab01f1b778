/**
 * Checks every law that an OT type has the functions for.
 *
 * @param generateRandomOp Makes an operation that is valid for a snapshot, and the snapshot that
 *   it should lead to. Work that out without `type.apply`, or faults in `apply` will go unseen.
 * @param iterations About ten edits each. The default is 2000.
 * @throws A {@link fuzzer.Violation} if a law is broken, or a `TypeError` for unusable arguments.
 */
declare function fuzzer<Snapshot, Op>(
  type: fuzzer.Type<Snapshot, Op>,
  generateRandomOp: (snapshot: Snapshot) => readonly [op: Op, newSnapshot: Snapshot],
  iterations?: number,
  options?: fuzzer.Options<Snapshot>,
): void

declare namespace fuzzer {
  /** A whole number from 0 up to, but not including, `bound`. */
  function randomInt(bound: number): number
  /** A number from 0 up to, but not including, 1. */
  function randomReal(): number
  /** Up to twelve ASCII letters. Now and then it is empty. */
  function randomWord(): string

  type Side = 'left' | 'right'

  /** An OT type in the ottypes shape. Each optional member brings more checks. */
  interface Type<Snapshot, Op> {
    name?: string
    uri?: string
    /** Claims transformation property 2, and turns on the simulation of many sites. */
    tp2?: boolean
    create(initial?: any): Snapshot
    /** It may change `snapshot`. No other function may change an argument. */
    apply(snapshot: Snapshot, op: Op): Snapshot
    transform(op: Op, other: Op, side: Side): Op
    transformX?(left: Op, right: Op): readonly Op[]
    transpose?(first: Op, second: Op): readonly Op[]
    compose?(first: Op, second: Op): Op
    prune?(transformed: Op, other: Op, side: Side): Op
    invert?(op: Op): Op
    invertWithDoc?(op: Op, snapshot: Snapshot): Op
    makeInvertible?(op: Op, snapshot: Snapshot): Op
    normalize?(op: Op): Op
    shatter?(op: Op): Iterable<Op>
    diff?(from: Snapshot, to: Snapshot): Op
    diffX?(from: Snapshot, to: Snapshot): readonly Op[]
    checkOp?(op: Op): unknown
    checkValidOp?(op: Op): unknown
    serialize?(snapshot: Snapshot): unknown
    deserialize?(data: any): Snapshot
    serializeOp?(op: Op): unknown
    deserializeOp?(data: any): Op
    transformCursor?(cursor: any, op: Op, isOwnOp: boolean): unknown
    transformSelection?(cursor: any, op: Op, isOwnOp: boolean): unknown
    transformPosition?(position: any, op: Op): unknown
    transformPresence?(presence: any, op: Op, isOwnOp: boolean): unknown
    setDebug?(on: boolean): void
  }

  interface Options<Snapshot> {
    /** Laws to turn on: `ot.undo_data` is the one that is off at first. */
    with?: readonly string[]
    /** Laws, such as `ot.normalize`, or targets, such as `ot_server`, to turn off. */
    without?: readonly string[]
    /** The default is the variable `SEED`, or 1. */
    seed?: number | string
    /** The folder of saved cases, or `false` for none. The default is `artifacts/NAME`. */
    artifacts?: string | false
    /**
     * Seconds after which the run is ended, with a report of the call that has not returned. The
     * default is the variable `OPFUZZ_TIMEOUT`, or 0 for no limit.
     */
    timeout?: number
    /** Prints no summary. */
    quiet?: boolean
    /** Holds TP2, `prune` and `normalize` to equal operations. On with `tp2` or `prune`. */
    canonical?: boolean
    /** A snapshot's text, for the laws of intention and cursors. `true` if it is a string. */
    text?: boolean | ((snapshot: Snapshot) => string)
    /** What positions in that text count. */
    cursorUnit?: 'utf16' | 'codePoint'
    /** Every presence that is valid in a snapshot, with a lasting name for what it points at. */
    presences?: (snapshot: Snapshot) => Iterable<readonly [presence: unknown, name: unknown]>
    /** Whether something that `transform` threw is a conflict that the type may refuse. */
    isConflict?: (thrown: any) => boolean
    /** Copies a snapshot, for one with private fields. */
    copy?: (snapshot: Snapshot) => Snapshot
  }

  /** What is thrown when a law is broken. Its message is the report. */
  interface Violation extends Error {
    /** Such as `ot.convergence`. */
    law: string
    /** The shrunk steps, as the case file holds them. */
    steps: unknown[]
    seed: string
    caseFile?: string
    /** What the type or the generator threw, if that is how it failed. */
    cause?: unknown
  }
}

export = fuzzer
