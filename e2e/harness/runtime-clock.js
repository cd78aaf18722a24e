// Node loads this before a runtime's own code. It gives the runtime a clock that is ahead of real time
// by the milliseconds in a file. Every reading opens the file, so all replicas see a jump at once.
import { readFileSync } from 'node:fs';

const file = new URL(import.meta.url).searchParams.get('file');
const now = () => Date.now() + Number(readFileSync(file, 'utf8'));

globalThis[Symbol.for('interlock.runtime.test-clock')] = {
  now,
  setAlarm(at, ring) {
    const timer = setInterval(() => {
      if (now() < at) return;
      clearInterval(timer);
      ring();
    }, 2);
    return () => clearInterval(timer);
  },
};
