/** For names that must differ, and need not be secret. */
export const randomId = () => Math.random().toString(36).slice(2);
