/** The first five are the core's TdCode, in its order. */
export const CORE_ERRORS = ['bad-input', 'usage', 'empty', 'no-memory', 'write-failed'] as const;

/** `read-failed`: the host could not read a file. `internal`: a bug of ours stopped the module. */
export type ErrorCode = (typeof CORE_ERRORS)[number] | 'read-failed' | 'internal';

/** A failure whose message is a sentence for the user. */
export class TracedropError extends Error {
  override readonly name = 'TracedropError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
