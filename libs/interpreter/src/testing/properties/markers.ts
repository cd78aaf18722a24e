// Each value that must be traced is a marker, which ends in a full stop. It says what it is:
//   SECRET-…           redacted
//   PRIVATE-…          from a private step or gate
//   PRIVATE-in-<run>-… from a private child run, inside which it is an ordinary value
//   …by-<person>-…     entered by that person

export const MASK = '[redacted]';

const MARKER = /(?:SECRET|PRIVATE|by)-[\w-]+\./g;

export const markersIn = (text: string): string[] => [...new Set(text.match(MARKER))];

export const isSecret = (marker: string) => marker.startsWith('SECRET-');

export const isPrivate = (marker: string) => marker.startsWith('PRIVATE-');

export const authorOf = (marker: string): string | undefined => /\bby-(\w+)-/.exec(marker)?.[1];

/** Whether a private marker is an ordinary value in this run: it is in its goal, or was made in it. */
export const isAtHome = (marker: string, run: { id: string; goal: string }) =>
  run.goal.includes(marker) || marker.startsWith(`PRIVATE-in-${run.id}-`);
