/**
 * A problem for the caller to mend. The message gives the cause, the file if there is one, and the way out.
 * Exit code 1 promises that nothing was changed or spent; 2 means that an agent or a check failed.
 */
export class UserError extends Error {
  readonly exitCode: 1 | 2;

  constructor(message: string, exitCode: 1 | 2 = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

export const errorCode = (error: unknown) => (error as NodeJS.ErrnoException | undefined)?.code;

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** For looks at things that may be gone, or closed to us, by the time we look. */
export function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export const succeeds = (action: () => void): boolean => {
  try {
    action();
    return true;
  } catch {
    return false;
  }
};
