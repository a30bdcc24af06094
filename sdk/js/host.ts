// The host's functions, as glue.wat offers them: one native function whose
// first argument picks the operation.

declare const __hookcell: (operation: number, text: string, extra: string | number) => any;

/** A value's JSON text. */
export const getJSON = (pointer: string): string => __hookcell(0, pointer, 0);
/** A string, unescaped. */
export const getText = (pointer: string): string => __hookcell(1, pointer, 0);
/** The first character of a value's JSON text, or undefined if it is absent. */
export const peek = (pointer: string): string | undefined => __hookcell(2, pointer, 0);
/** Sets the whole answer. */
export const answer = (json: string): void => __hookcell(3, json, 0);
export const log = (level: number, message: string): void => __hookcell(4, message, level);
export const fail = (message: string): never => __hookcell(5, message, 0) as never;
/** Returns 0 for done, -1 for not granted and -2 for failed. */
export const call = (capability: string, request: string): number => __hookcell(6, capability, request);
/** A fresh random number in [0, 1). */
export const random = (): number => __hookcell(7, "", 0);
